/* warps.h: what the simulator's plugin counted. It adds two lists to the simulation:
 *
 *   warps          Over all the simulated shapes, which are the same on every device.
 *   warps_at_size  Over the first and last group of the benchmark, for an elementwise task. An
 *                  index that depends on n may scatter only there. With is_stretched, they are
 *                  those of the stretched plan (judge/stretch.h), for any task.
 *
 * Each has {kernel, totals: {RULE: {cost, needed}}, sites} for each kernel. A site is
 *
 *   {rule, action: read|write|atomic|branch, line, may_repeat, requests, cost, needed,
 *    regular_requests, regular_waste, example: {cost, needed, size, lanes}}
 *
 * where may_repeat tells whether one work-item could come there twice, and the last three are about
 * requests that waste by a regular pattern. lanes holds each lane's byte offset, or at a branch the
 * way it went, and -1 when it is idle. */
#pragma once

#include "judge/candidate.h"

/* For a simulator that has run every shape. What cannot be had is left out. */
void warps_collect(const Candidate *candidate, Process *simulator, cJSON *simulation);

/* {KERNEL: work-items}: how many the timed size launches for as many elements as are simulated. A
 * fixed grid has far fewer there than in the simulation. */
cJSON *warps_scaled_work_items(const Candidate *candidate);
