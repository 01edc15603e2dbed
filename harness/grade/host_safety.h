/* host_safety.h: checks the safety of a recorded plan, at the program's own size.
 *
 * Such a plan cannot be shrunk, since its sizes are baked into ranges, arguments and scratch. The
 * virtual GPU runs it whole if it can. Otherwise the device runs the plan in stages, and between
 * them the virtual GPU runs a sample of a launch's groups on a copy of the true state. Whatever it
 * reports could therefore happen on the device. */
#pragma once

#include "grade/grading.h"

/* For a job whose one case has given the right output. Fills the evidence's simulation. Returns
 * false after a failure, a fault or a wrong output. */
bool host_safety_check(Grading *grading);

/* Completes the evidence of a job that the virtual GPU has run whole. */
void host_safety_summarise(Grading *grading);

/* Whether that many times the plan's work-items are few enough for host_safety_decides. */
bool host_safety_fits(const clg_plan *plan, double times);

/* Runs the job whole on the virtual GPU, whose results become the evidence's. Returns false, having
 * decided nothing, when that is too much work. */
bool host_safety_decides(Grading *grading);
