/* benchmark.h: checks and times a job at its timed size, in laps interleaved with plain.cl's. The
 * context keeps a benchmark's inputs and plain.cl's worker from one job to the next. */
#pragma once

#include "grade/grading.h"
#include "timing/stopping_rule.h"

/* Generates the inputs at the task's size and starts plain.cl, which must pass the checks when the
 * device is new to us. May run beside builds, since it times nothing. */
bool benchmark_prepare(Context *context, GError **error);

/* Adds a case to the evidence and, when the output is right, the timing. Nothing else of ours may
 * be running. Code that has been measured before is not run again. */
void benchmark_measure(Grading *grading);

/* One verified lap at the task's size, which is neither timed nor cached. */
void benchmark_try(Grading *grading);

/* Verified laps of one started job against another. The benchmark must be freed afterwards, since
 * its baseline is no longer plain.cl. */
bool benchmark_against(Grading *own, Grading *baseline, Laps *laps, GError **error);

void benchmark_free_all(Context *context);
