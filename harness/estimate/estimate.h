/* estimate.h: how fast a plan would run on a GPU, from a sample of its groups on the virtual one.
 */
#pragma once

#include "estimate/virtual_results.h"
#include "vgpu/gpu_model.h"
#include "vgpu/vgpu.h"

typedef struct {
    const GpuModel *gpu;
    const clg_plan *plan; /* Bound, as is the smaller one. */
    /* Of a smaller problem, for code whose path depends on its data. Any of them may be NULL. */
    const clg_plan *small_plan;
    GBytes *small_inputs[CLG_MAX_BUFFERS];
} EstimateRequest;

/* programs holds the units' Program. Free the result with its codec. */
SpeedEstimate estimate_run(const GPtrArray *programs, const EstimateRequest *request);
