/* compare_versions.h: sets two graded versions of a submission against each other. */
#pragma once

#include "grade/context.h"

typedef struct {
    Name shape;
    double laps; /* Zero unless both versions are right and something differs. */
    double old_seconds, new_seconds, speedup, low, high;
    double resolution; /* The share by which two processes differ by chance. */
} Speedup;

/* The arrays hold the old version and then the new. */
typedef struct {
    Evidence *evidence[2];
    bool is_compared; /* Both were built. */
    bool same_code, same_launch;
    const char *format;
    char *listings[2]; /* See device/listing.h. May be NULL. */
    Speedup speedup;
    char *fault; /* Why they could not be built again or timed. */
} VersionComparison;

/* Fills all but the evidence, which must be there. */
void compare_versions(Context *context, Submission *const versions[2],
                      VersionComparison *comparison);

void version_comparison_clear(VersionComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VersionComparison, version_comparison_clear)
