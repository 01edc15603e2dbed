/* host_safety.h: checks the memory safety of a recorded plan, at the program's own size.
 *
 * Such a plan cannot be shrunk, since its sizes are baked into ranges, arguments and scratch. Nor
 * can the simulator run a few groups of every launch by itself: later launches would see unfinished
 * data, and a right kernel could then go out of bounds. So the device runs the plan in stages, and
 * between them the simulator runs the first and last group of a launch on a copy of the true state.
 * Whatever it reports could therefore happen on the device. */
#pragma once

#include "judge/candidate.h"

/* What all of a program's passes add up to: see judge/simulation.h. shapes counts launches. */
cJSON *host_safety_new(void);

/* For a built candidate whose one plan has given the right output. An overrun of scratch goes to
 * its case, and all else to the simulation. Returns false when the plan is unsafe. */
bool host_safety_check(Candidate *candidate, cJSON *simulation);
