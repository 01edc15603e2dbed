/* warp_counts.h: reads the simulated counts (judge/warps.h) and the compiler's register counts. */
#pragma once

#include "review/comment.h"

typedef struct {
    double cost, needed; /* For their ratio. */
    double at_size;      /* The simulated cost, less what is known to vanish at the timed size. */
} WarpCount;

/* The counts over the simulated shapes; NULL when the simulation did not get to the end. */
const cJSON *warp_counts_simulated(const Review *review);

/* For an entry of that list, the one whose ratios count: itself, or the stretched plan's. */
const cJSON *warp_counts_for_ratios(const Review *review, const cJSON *simulated);

/* Of one kernel, or with NULL of all the submission's. */
WarpCount warp_counts_total(const Review *review, const char *kernel, WarpRule rule);

/* 1 when nothing was needed. */
double warp_count_ratio(WarpCount count);

/* A kernel's entry in one of the two lists, or NULL. */
const cJSON *warp_counts_find(const cJSON *list, const char *kernel);

/* The result's "kernels": see docs/feedback.md. */
cJSON *warp_counts_describe(const Review *review);
