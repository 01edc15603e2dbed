/* virtual_gpu.h: the virtual GPU as a device. Kernels cannot harm its worker, so after the build
 * every error is the machine's or ours. */
#pragma once

#include "device/device.h"
#include "estimate/virtual_results.h"
#include "task/slice.h"
#include "vgpu/gpu_model.h"

extern const Device virtual_gpu;

/* Of all runs since the session's worker started. Free these with their codecs. */
CostSummary *virtual_gpu_summarise(Session *session, GError **error);

/* See estimate/estimate.h. small_plan and small_inputs may be NULL. */
SpeedEstimate *virtual_gpu_estimate(Session *session, const GpuModel *gpu, const clg_plan *plan,
                                    const clg_plan *small_plan, const Slice *small_inputs,
                                    GError **error);
