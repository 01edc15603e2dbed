/* stretch.h: a grid that stops growing gives each work-item one element at the simulated sizes and
 * many at real ones. How those lie in memory shows only at a size in between. */
#pragma once

#include "judge/candidate.h"

/* NULL when there is no plan for the problem. */
typedef clg_plan *PlanSource(const Problem *problem, void *context);

/* For a candidate with such a grid: a plan of only its first launch, at a size that gives each
 * work-item several elements and is the same on every device. Otherwise NULL. */
clg_plan *stretch_plan(const Candidate *candidate, PlanSource *source, void *context);
