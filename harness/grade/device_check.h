/* device_check.h: runs a built job's cases on the device, and checks their outputs. */
#pragma once

#include "grade/grading.h"

/* Loads the code, unless that has been done. */
bool device_check_start(Grading *grading);

/* The first case only, which pays for loading the code before any lap. */
bool device_check_first_case(Grading *grading);

/* Returns whether all the checked cases were right. */
bool device_check_cases(Grading *grading);

/* A recorded job's one case. Its buffers may have been matched wrongly, so this fails only for a
 * fault, and leaves the rest to grade/host_replay.c. */
bool device_check_recorded(Grading *grading);
