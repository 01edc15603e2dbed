/* estimating.h: adds to the evidence how fast the grading would be on the task's model GPU:
 *
 *   estimate  As in estimate/estimate.h, with device, shape, the task's bytes, flops and keys, and
 *             plain_seconds and tuned_seconds for its own kernels. */
#pragma once

#include "grade/grading.h"

/* For a grading that has been simulated. A failure is a fault. */
bool estimating_run(Grading *grading);
