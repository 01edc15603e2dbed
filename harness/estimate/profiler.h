/* profiler.h: watches groups run on the virtual GPU, and counts what they would cost a real one. */
#pragma once

#include "estimate/counts.h"
#include "vgpu/observer.h"

/* What one group has cost. */
typedef struct {
    Counts *lines;
    double cycles;
    /* By buffer: blocks of memory that the groups before it had not used, by whether it writes. */
    double new_blocks[CLG_MAX_BUFFERS][2];
    gint64 first_offset[CLG_MAX_BUFFERS]; /* Negative for a buffer that it does not use. */
    GHashTable *atomics;                  /* Address -> double: how many went there. */
    double retrying_lanes;                /* That ran a compare-and-swap in a loop. */
} GroupCounts;

enum {
    MEMORY_BLOCK_BYTES = 64, /* The least that the device's memory moves. */
};

typedef struct Profiler Profiler;

/* Becomes the machine's observer, for the launch that it has begun. */
Profiler *profiler_new(Machine *machine, const CodeCosts *code, const GpuModel *gpu);

/* The next group finds nothing in the shared cache. */
void profiler_empty_cache(Profiler *profiler);

void profiler_begin_group(Profiler *profiler, GroupCounts *counts);
void profiler_end_group(Profiler *profiler);

void group_counts_clear(GroupCounts *counts);

void profiler_free(Profiler *profiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiler, profiler_free)
