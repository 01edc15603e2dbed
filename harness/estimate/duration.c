#include "estimate/duration.h"

#include <math.h>

enum {
    LOCAL_BYTES_OF_DRIVER = 1024,
};

double duration_resident_groups(const LaunchCounts *launch, const GpuModel *gpu)
{
    const double warps = ceil(launch->items / WARP_LANES);
    const double by_registers =
        gpu->registers_per_unit / launch->code->registers / WARP_LANES / warps;
    const double by_local =
        gpu->local_bytes_per_unit / (launch->local_bytes + LOCAL_BYTES_OF_DRIVER);
    const double most =
        fmin(fmin(gpu->groups_per_unit, gpu->warps_per_unit / warps), fmin(by_registers, by_local));
    return gpu->units * fmax(floor(most), 1);
}

/* How much of what a limit is about there is in some counts. */
static double demand(const Counts *counts, Limit limit, const GpuModel *gpu)
{
    const double *of = counts->of;
    switch (limit) {
    case LIMIT_MEMORY:
        return of[COUNT_MEMORY_BYTES] / gpu->memory_bytes_per_ns;
    case LIMIT_CACHE:
        return of[COUNT_CACHE_SECTORS] / gpu->cache_reads_per_ns +
               of[COUNT_PARTIAL_WRITES] / gpu->cache_partial_writes_per_ns;
    case LIMIT_LOCAL_MEMORY:
        return (of[COUNT_LOCAL_PASSES] + of[COUNT_LINE_PASSES]) / gpu->gigahertz / gpu->units;
    case LIMIT_INSTRUCTIONS:
        return of[COUNT_SLOTS] / gpu->instructions_per_cycle / gpu->gigahertz / gpu->units;
    case LIMIT_LATENCY:
        return of[COUNT_WAITING] + of[COUNT_SLOTS] * gpu->arithmetic_cycles;
    case LIMIT_ATOMICS:
        return of[COUNT_ATOMICS];
    default:
        return 0;
    }
}

/* A compare-and-swap succeeds once in a round trip, in which all the others queue and fail. */
static double atomics_ns(const LaunchCounts *launch, double resident, const GpuModel *gpu)
{
    const double retrying = launch->contending_lanes * fmin(resident, launch->groups);
    if (retrying == 0 || launch->contended < launch->groups / 2)
        return launch->contended * gpu->contended_atomic_ns;
    return launch->contended *
           (gpu->cache_cycles / gpu->gigahertz + 2 * retrying * gpu->contended_atomic_ns);
}

Duration duration_of(const LaunchCounts *launch, const GpuModel *gpu)
{
    const double resident = duration_resident_groups(launch, gpu);
    double needs[LIMITS] = {0}, sum = 0;
    for (Limit limit = 0; limit <= LIMIT_INSTRUCTIONS; limit++)
        needs[limit] = demand(&launch->total, limit, gpu);
    needs[LIMIT_LATENCY] = fmax(launch->cycles / resident, launch->most_cycles) / gpu->gigahertz;
    /* The part of the cache that serves a busy address also has its share of all other traffic. */
    const double atomics = atomics_ns(launch, resident, gpu);
    const double atomics_share = atomics / fmax(atomics + needs[LIMIT_MEMORY], 1);
    needs[LIMIT_MEMORY] += atomics;
    for (Limit limit = 0; limit < LIMITS; limit++)
        sum += needs[limit] = pow(fmax(needs[limit], 0), gpu->overlap);
    const double ns = pow(sum, 1 / gpu->overlap);
    /* Groups are handed out by a part that does nothing else. */
    const double starts = launch->groups * gpu->group_start_ns;
    Duration duration = {.ns = launch->repeats * (fmax(ns, starts) + gpu->launch_ns)};
    duration.by_limit[LIMIT_GROUP_STARTS] = starts > ns ? launch->repeats * starts : 0;
    for (Limit limit = 0; limit < LIMIT_GROUP_STARTS && starts <= ns; limit++)
        duration.by_limit[limit] = launch->repeats * ns * needs[limit] / fmax(sum, 1);
    duration.by_limit[LIMIT_ATOMICS] = duration.by_limit[LIMIT_MEMORY] * atomics_share;
    duration.by_limit[LIMIT_MEMORY] *= 1 - atomics_share;
    duration.by_limit[LIMIT_LAUNCHES] = launch->repeats * gpu->launch_ns;
    return duration;
}

double duration_of_line(const LaunchCounts *launch, const Duration *duration, guint line,
                        const GpuModel *gpu)
{
    double ns = 0;
    for (Limit limit = 0; limit < LIMITS; limit++) {
        const double whole = demand(&launch->total, limit, gpu);
        if (whole > 0)
            ns += duration->by_limit[limit] * demand(&launch->lines[line], limit, gpu) / whole;
    }
    return ns;
}
