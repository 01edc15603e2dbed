/* planning.h: gives a job its cases, with plans from the submission's launch.c or from the task. */
#pragma once

#include "grade/grading.h"

bool planning_run(Grading *grading);

/* With that one case instead of the task's. */
bool planning_run_one(Grading *grading, const Problem *problem);

/* An unbound plan for a problem that is not among the cases; NULL if there is none. A fault of the
 * machine's goes to the evidence. */
clg_plan *planning_extra(Grading *grading, const Problem *problem);
