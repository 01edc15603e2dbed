/* planning.h: gets a candidate's plans, from its launch.c or from the task. */
#pragma once

#include "judge/candidate.h"

/* Like every stage, returns false when the evidence says why the candidate goes no further. */
bool planning_run(Candidate *candidate);

/* The plan for a problem that is not the lab's, unbound; NULL if there is none. */
clg_plan *planning_extra(const Candidate *candidate, const Problem *problem);
