/* virtual_results.h: what the virtual GPU's worker counts and estimates. Lines are those of a
 * unit's text. */
#pragma once

#include "base/codec.h"
#include "task/clgrade_task.h"
#include "task/warp_model.h"
#include "task/warp_rubric.h"

typedef struct {
    double cost, needed;
} CostTotal;

/* One request of a warp. */
typedef struct {
    double cost, needed, size;
    double lanes[WARP_LANES]; /* Byte offsets, or at a branch the ways taken; -1 when idle. */
} CostExample;

/* One instruction's requests. The regular ones waste by a pattern. */
typedef struct {
    WarpRule rule;
    int line;
    bool is_atomic, may_repeat; /* The second: one work-item could come here twice. */
    double requests, cost, needed, regular_requests, regular_waste, row_bytes;
    char padded[128];     /* Declares the array with one more element in each row; or empty. */
    CostExample *example; /* The most wasteful regular request. */
} CostSite;

typedef struct {
    Name kernel;
    CostTotal totals[WARP_RULES];
    LIST(CostSite) sites; /* The most wasteful first. */
} KernelCosts;

typedef LIST(KernelCosts) CostList;

typedef struct {
    int unit, line;
} UnitLine;

typedef struct {
    CostList warps;         /* Over the task's simulated cases. */
    CostList warps_at_size; /* At the size timed on a GPU, from a sample of its groups. */
    LIST(UnitLine) unreached;
} CostSummary;

typedef struct {
    Name kernel;
    int line;
    double share;
} LineShare;

/* What the estimate can recommend. */
typedef enum {
    CHANGE_NONE,
    CHANGE_SHARE_WORK, /* One lane of a warp does it all. */
    CHANGE_LARGER_GROUPS,
    CHANGE_MORE_GROUPS,
    CHANGE_COALESCE,
    CHANGE_SPREAD_BANKS,
    CHANGE_COMBINE_ATOMICS,
    CHANGE_MORE_PER_ITEM,
    CHANGE_COMBINE_PER_ITEM, /* The same, in a kernel that makes one value of many. */
    CHANGE_SHARE_TILES,      /* Values are loaded from global memory again and again. */
    CHANGE_BLOCK_REGISTERS,
    CHANGE_LARGER_BLOCKS,
    CHANGE_CHEAPER_FUNCTION,
    CHANGE_FILL_WARPS,
    CHANGE_FEWER_PASSES,
    CHANGES,
} Change;

typedef struct {
    Change change;
    Name kernel, subject; /* subject is a slow function's name. */
    int line;
    double gain, amount;
} Advice;

typedef struct {
    double instructions, local_passes, cache_sectors, memory_bytes, atomics;
} EstimateCounts;

typedef struct {
    double seconds;
    Name limited_by;
    bool is_serial; /* Warps move most of the data one lane at a time. */
    bool is_cut;    /* A group did not end, so seconds is too low. */
    EstimateCounts counts;
    LIST(LineShare) lines;
    Advice next_step;
    /* The worker leaves the rest to grade/estimating.c. */
    Name device, shape;
    clg_work work;
    double plain_seconds, tuned_seconds; /* The second is zero without a tuned.cl. */
} SpeedEstimate;

extern const Codec cost_summary_codec, speed_estimate_codec, estimate_counts_codec, work_codec;
