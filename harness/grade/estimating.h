/* estimating.h: adds to the evidence how fast the job would be on the task's model GPU. */
#pragma once

#include "grade/grading.h"

/* For a job that has been compiled. A failure is a fault. */
bool estimating_run(Grading *grading);
