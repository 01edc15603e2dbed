/* changes.h: how two versions of a submission differ, in words. The caller frees the text, which is
 * not yet escaped for a terminal. */
#pragma once

#include "base/json.h"

/* A line for each change between two results; one line when there is none. */
char *changes_since(const cJSON *before, const cJSON *after);

/* The whole of a comparison (review/comparison.h). */
char *changes_compared(const cJSON *comparison);
