/* planning.h: gets a grading's plans, from its launch.c or from the task. */
#pragma once

#include "grade/grading.h"

/* Like every stage, returns false when the evidence says why the grading goes no further. */
bool planning_run(Grading *grading);

/* The plan for a problem that is not the context's, unbound; NULL if there is none. */
clg_plan *planning_extra(const Grading *grading, const Problem *problem);
