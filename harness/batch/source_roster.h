/* source_roster.h: the repositories of a roster's students as a class's source. */
#pragma once

#include "batch/state.h"

/* source may be NULL. */
bool source_is_roster(const char *source);

/* The source also becomes the batch's roster. */
bool source_read_roster(Batch *batch, GError **error);
