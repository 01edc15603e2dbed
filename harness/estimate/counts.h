/* counts.h: what a launch asks of a GPU. */
#pragma once

#include "estimate/code_costs.h"

typedef enum {
    COUNT_SLOTS,        /* To issue the instructions. */
    COUNT_BUSY_SLOTS,   /* The same, if no lane were ever idle. */
    COUNT_SLOW_SLOTS,   /* Of the instructions that have a cheaper form. */
    COUNT_PRODUCTS,     /* Instructions that multiply reals. */
    COUNT_LOCAL_PASSES, /* Cycles of a unit's local memory. */
    COUNT_LOCAL_WASTE,  /* Those of them that bank conflicts add. */
    COUNT_LINE_PASSES,  /* Cycles of its first cache: one for each 128-byte line of a request. */
    COUNT_LINE_WASTE,   /* Those of them that a better index would spare. */
    COUNT_LOADS,        /* Of a word for each lane, from local or global memory. */
    COUNT_GLOBAL_LOADS,
    COUNT_GLOBAL_BYTES,  /* That lanes read and write. */
    COUNT_LONE_BYTES,    /* Those of them that are moved by one lane of a warp at a time. */
    COUNT_CACHE_SECTORS, /* Read from the shared cache, or written to it whole. */
    COUNT_PARTIAL_WRITES,
    COUNT_MEMORY_BYTES, /* From and to the device's memory. */
    COUNT_ATOMICS,      /* On global memory, counting those that a warp combines as one. */
    COUNT_WAITING,      /* Cycles that loads take to arrive. */
    COUNTS,
} Count;

typedef struct {
    double of[COUNTS];
} Counts;

typedef struct {
    const CodeCosts *code;
    double repeats; /* How many launches it stands for. */
    double groups, items, local_bytes;
    double buffer_bytes; /* Of those that it uses. */
    Counts total;
    Counts *lines;              /* By the code's lines. */
    double cycles, most_cycles; /* That groups take when nothing else runs: in all, and one. */
    double contended,
        contending_lanes; /* Atomics on the busiest address; lanes that retry there. */
    bool is_cut;          /* A group was stopped before its end. */
} LaunchCounts;

static inline void counts_add(Counts *to, const Counts *from, double weight)
{
    for (Count count = 0; count < COUNTS; count++)
        to->of[count] += weight * from->of[count];
}
