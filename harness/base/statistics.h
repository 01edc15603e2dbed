/* statistics.h: what a handful of noisy timings say. */
#pragma once

#include <stddef.h>

typedef struct {
    double median;
    double spread;    /* The standard error, as a share of the median. */
    double low, high; /* The 95% interval. One sample gives a factor of two each way. */
} Estimate;

/* The samples must be positive. They are treated as log-normal, with outliers pulled in. */
Estimate statistics_estimate(const double *samples, size_t count);
