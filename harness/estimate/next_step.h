/* next_step.h: finds the change that would gain most, by applying each that fits the code to its
 * counts and timing those again. */
#pragma once

#include "estimate/counts.h"
#include "vgpu/advice.h"

typedef struct {
    Change change;
    double gain;
    const Kernel *kernel;
    guint line;
    const char *subject; /* The slow function's name, or NULL. */
    double amount;       /* Work-items in a group, groups, or passes over the data. */
} NextStep;

/* launches holds LaunchCounts. least_bytes is the size of the task's own buffers. */
NextStep next_step_find(const GArray *launches, double least_bytes, const GpuModel *gpu);
