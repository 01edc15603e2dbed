/* changes.h: how two versions of a submission differ, in words. The caller frees the text, which is
 * not yet escaped for a terminal. */
#pragma once

#include "base/json.h"

/* A line for each change in the verdict and comments; one line when there is none. */
char *changes_in_grade(const cJSON *before, const cJSON *after);

/* One line; empty unless both were timed. */
char *changes_in_speed(const cJSON *before, const cJSON *after);

/* The whole of a comparison (review/comparison.h). */
char *changes_compared(const cJSON *comparison);
