/* next_step.h: finds the change that would gain most, by applying each that fits the code to its
 * counts and timing those again. */
#pragma once

#include "estimate/counts.h"
#include "estimate/virtual_results.h"

/* launches holds LaunchCounts. least_bytes is the size of the task's own buffers. */
Advice next_step_find(const GArray *launches, double least_bytes, const GpuModel *gpu);
