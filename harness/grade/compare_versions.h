/* compare_versions.h: two versions of a submission, set against each other. The evidence of a
 * comparison is
 *
 *   old, new     The evidence of each, with its "listing" (device/listing.h) where there is one.
 *   same_code    Null unless both were compiled.
 *   same_launch  Whether their plans for the benchmark are the same.
 *   format       Of the listings: PTX or IR.
 *   timing       {shape, laps, old_seconds, new_seconds, speedup, low, high, resolution}, when both
 *                are right and something differs. resolution is the share below which two
 *                processes differ by chance.
 *   fault        Why the timing failed. */
#pragma once

#include "grade/benchmark.h"

/* For gradings that have been through every stage. The benchmark, which may be NULL, is spent. */
cJSON *compare_versions(Benchmark *benchmark, Grading *old, Grading *new);
