/* estimate.h: how fast a plan would run on a GPU, from a sample of its groups on the virtual one.
 */
#pragma once

#include "base/json.h"
#include "vgpu/gpu_model.h"
#include "vgpu/vgpu.h"

typedef struct {
    const GpuModel *gpu;
    const clg_plan *plan; /* Bound, as is the smaller one. */
    /* Of a smaller problem, for code whose path depends on its data. Any of them may be NULL. */
    const clg_plan *small_plan;
    GBytes *small_inputs[CLG_MAX_TASK_BUFFERS];
} EstimateRequest;

/* programs holds the units' Program. Gives
 *
 *   {seconds, limited_by, is_serial, is_cut, counts: {NAME: total}, lines: [{kernel, line, share}],
 *    next_step: {change, gain, kernel, line, subject, amount}}
 *
 * where is_serial says that warps move most of the data one lane at a time, is_cut that a group did
 * not end, so that seconds is too low, and change is a Change of vgpu/advice.h. */
cJSON *estimate_run(const GPtrArray *programs, const EstimateRequest *request);
