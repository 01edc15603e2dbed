/* summary.h: what a batch says when it ends. */
#pragma once

#include "batch/state.h"
#include "report/class.h"

/* The notices, the submissions by verdict of each task that was graded (or else of all), those
 * without a score, and where the files are. Adds the number without a score to *ungraded. */
char *summary_text(const Batch *batch, const Class *class, size_t *ungraded);
