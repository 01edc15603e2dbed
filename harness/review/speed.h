/* speed.h: points for speed, and what to do next. Speed means speed on a GPU: measured on one, and
 * otherwise estimated. */
#pragma once

#include "review/comment.h"

/* For a right kernel. Returns whether it reaches the pass mark, and comments if it does not. */
bool speed_passes(Review *review);

/* The result's "estimate"; NULL when there is none. */
cJSON *speed_describe_estimate(const Review *review);

/* The one change that would gain most, with the cost by line. Adds nothing if none is worth it. */
void speed_add_next_step(Review *review);
