/* duration.h: how long a launch takes, from its counts. Each part of the GPU needs some time for
 * its share, and they work at once, though not perfectly. */
#pragma once

#include "estimate/counts.h"

typedef enum {
    LIMIT_MEMORY,
    LIMIT_CACHE,
    LIMIT_LOCAL_MEMORY, /* And the first cache, which is the same hardware. */
    LIMIT_INSTRUCTIONS,
    LIMIT_LATENCY,
    LIMIT_ATOMICS,
    LIMIT_GROUP_STARTS,
    LIMIT_LAUNCHES,
    LIMITS,
} Limit;

typedef struct {
    double ns;
    double by_limit[LIMITS]; /* They add up to ns. */
} Duration;

/* Of all the launches that the counts stand for. */
Duration duration_of(const LaunchCounts *launch, const GpuModel *gpu);

/* The part of it that one of the code's lines is responsible for. */
double duration_of_line(const LaunchCounts *launch, const Duration *duration, guint line,
                        const GpuModel *gpu);

/* How many of its groups the whole GPU holds at once. */
double duration_resident_groups(const LaunchCounts *launch, const GpuModel *gpu);
