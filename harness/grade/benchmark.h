/* benchmark.h: checks and times gradings at the benchmark size, in laps interleaved with
 * plain.cl's. It adds a case to the evidence and, when the output is right,
 *
 *   timing  {n, shape, bytes, flops, keys, laps, seconds, seconds_error, vs_plain, vs_plain_low,
 *            vs_plain_high, peak_seconds, transfer_bytes_per_second, pass_mark} */
#pragma once

#include "timing/lap_runner.h"

typedef struct Benchmark Benchmark;

/* Generates the inputs and starts plain.cl, which must pass the checks when the device is new to
 * us. May run beside builds, since it times nothing. */
Benchmark *benchmark_new(Context *context, GError **error);

/* Nothing else of ours may be running. Code that has been measured before is not run again. */
void benchmark_measure(Benchmark *benchmark, Grading *grading);

/* One verified lap, which is neither timed nor cached. */
void benchmark_try(Benchmark *benchmark, Grading *grading);

/* A cached object that may hold a timing. The laps stop once they decide one pass mark, so it is a
 * miss if they are too few to decide the task's. */
cJSON *benchmark_cached(const Context *context, const char *shelf, const char *key);

/* Once another baseline is seated there, the benchmark can measure no more. */
LapRunner *benchmark_track(Benchmark *benchmark);

void benchmark_free(Benchmark *benchmark);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Benchmark, benchmark_free)
