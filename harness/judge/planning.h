/* planning.h: gets a candidate's plans, from its launch.c or from the task. */
#pragma once

#include "judge/candidate.h"

/* Like every stage, returns false when the evidence says why the candidate goes no further. */
bool planning_run(Candidate *candidate);
