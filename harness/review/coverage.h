/* coverage.h: what the checks did not reach, in the result and in notes. */
#pragma once

#include "review/comment.h"

/* The result's "coverage"; NULL when nothing was simulated. */
cJSON *coverage_describe(const Review *review);

/* Notes on sizes that were checked only in part, and on a device that could not be used. */
void coverage_add_notes(Review *review);
