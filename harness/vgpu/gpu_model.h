/* gpu_model.h: the figures of the GPU whose speed is estimated. docs/estimate.md explains each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

// clang-format off
#define GPU_MODEL_FIGURES(X)                                                                       \
    X(units) X(gigahertz) X(instructions_per_cycle) X(groups_per_unit) X(warps_per_unit)           \
    X(registers_per_unit) X(local_bytes_per_unit) X(cache_bytes) X(memory_bytes_per_ns)            \
    X(cache_reads_per_ns) X(cache_partial_writes_per_ns) X(launch_ns) X(group_start_ns)            \
    X(contended_atomic_ns) X(arithmetic_cycles) X(local_cycles) X(barrier_cycles) X(cache_cycles)  \
    X(memory_cycles) X(group_cycles) X(warp_cycles) X(unrolling) X(overlap)
#define GPU_MODEL_SLOTS(X)                                                                         \
    X(integer) X(double) X(division) X(real_division) X(conversion) X(function) X(native)          \
    X(length) X(pow)
// clang-format on

#define GPU_MODEL_FIGURE(name) double name;
#define GPU_MODEL_SLOT(name) double name##_slots;
typedef struct {
    char name[64];
    GPU_MODEL_FIGURES(GPU_MODEL_FIGURE)
    GPU_MODEL_SLOTS(GPU_MODEL_SLOT) /* How many simple instructions one of that kind is worth. */
} GpuModel;

/* A fault in the text is an ERROR_USAGE that names it. */
bool gpu_model_parse(const char *text, GpuModel *model, GError **error);
