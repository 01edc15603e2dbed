/* bench.h: checks and times candidates at the benchmark size, in laps interleaved with plain.cl's.
 * It adds a case to the evidence and, when the output is right,
 *
 *   timing  {n, shape, bytes, flops, keys, laps, seconds, seconds_error, vs_plain, vs_plain_low,
 *            vs_plain_high, peak_seconds, transfer_bytes_per_second, pass_mark} */
#pragma once

#include "judge/track.h"

typedef struct Bench Bench;

/* Generates the inputs and starts plain.cl, which must pass the checks when the device is new to
 * us. May run beside builds, since it times nothing. */
Bench *bench_new(Lab *lab, GError **error);

/* Nothing else of ours may be running. Code that has been measured before is not run again. */
void bench_measure(Bench *bench, Candidate *candidate);

/* One verified lap, which is neither timed nor cached. */
void bench_try(Bench *bench, Candidate *candidate);

/* A cached object that may hold a timing. The laps stop once they decide one pass mark, so it is a
 * miss if they are too few to decide the task's. */
cJSON *bench_cached(const Lab *lab, const char *shelf, const char *key);

/* Once another baseline is seated there, the bench can measure no more. */
Track *bench_track(Bench *bench);

void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)
