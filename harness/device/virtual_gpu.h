/* virtual_gpu.h: a grading's worker that holds the virtual GPU. */
#pragma once

#include "grade/grading.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"

typedef struct {
    const clg_plan *plan;
    const Problem *problem;
    Region *const *regions; /* For the first region_count of the plan's buffers. */
    guint region_count;
    bool has_true_state; /* The regions hold what earlier launches on a device have left. */
    RunOrder order;
    guint64 work_limit;
    bool is_sample, counts_costs;
} SimulatorRun;

typedef struct {
    RunEnding ending;
    guint64 work;
    Finding stop;
    GArray *findings; /* Finding */
    bool is_contended, wants_larger, depends_on_data;
    Finding contended;
    GBytes *printed;
} SimulatorOutcome;

/* Starts the worker and compiles the units, which gives the evidence its builds and kernels and the
 * grading its device_sources. Returns whether they all compiled. */
bool simulator_compile(Grading *grading, GError **error);

/* Starts the worker again if it has been dismissed. Kernels cannot harm it, so every error is the
 * machine's or ours. */
bool simulator_run(Grading *grading, const SimulatorRun *run, SimulatorOutcome *outcome,
                   GError **error);

/* Adds warps, warps_at_size and unreached to the simulation, for all runs since the worker started.
 */
bool simulator_summarise(Grading *grading, cJSON *simulation, GError **error);

/* See estimate/estimate.h. small_plan and small_inputs may be NULL. */
cJSON *simulator_estimate(Grading *grading, const clg_plan *plan, const clg_plan *small_plan,
                          const Slice *small_inputs, GError **error);

void simulator_outcome_clear(SimulatorOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimulatorOutcome, simulator_outcome_clear)
