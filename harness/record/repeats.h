/* repeats.h: finds the commands that a program repeats to time them. */
#pragma once

#include "record/commands.h"

/* Indices of commands. The laps run from start to end, and the last of them from last on. */
typedef struct {
    guint start, second, last, end;
} RepeatedLaps;

/* The laps that end the commands from start to end, or that only a few steps follow. Without any,
 * there is one lap of all the commands. */
RepeatedLaps repeats_find(const Commands *commands, guint start, guint end);
