/* warp_counts.h: reads the simulated counts  and the compiler's register counts. */
#pragma once

#include "review/comment.h"

typedef struct {
    double cost, needed; /* For their ratio. */
    double at_size;      /* The simulated cost, less what is known to vanish at the timed size. */
} WarpCount;

/* The counts over the simulated shapes; NULL when the simulation did not get to the end. */
const CostList *warp_counts_simulated(const Review *review);

/* For an entry of that list, the one whose ratios count: itself, or the stretched plan's. */
const KernelCosts *warp_counts_for_ratios(const Review *review, const KernelCosts *simulated);

/* Of one kernel, or with NULL of all the submission's. */
WarpCount warp_counts_total(const Review *review, const char *kernel, WarpRule rule);

/* 1 when nothing was needed. */
double warp_count_ratio(WarpCount count);

/* A kernel's entry in a list, which may be NULL; or NULL. */
const KernelCosts *warp_counts_find(const CostList *list, const char *kernel);

/* From the sample at the size timed on a GPU, or NULL. */
const KernelCosts *warp_counts_at_size(const Review *review, const char *kernel);

/* The result's "kernels": see docs/feedback.md. */
cJSON *warp_counts_describe(const Review *review);
