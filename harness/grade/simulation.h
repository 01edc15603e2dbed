/* simulation.h: which sizes the virtual GPU runs, and what that adds to the evidence:
 *
 *   simulation.shapes         How many were run whole. sampled counts those run only in part.
 *   simulation.findings       See vgpu/finding.h.
 *   simulation.obstacle       A finding whose element names what the virtual GPU cannot run.
 *   simulation.unreached      For each unit, the lines that never ran.
 *   simulation.warps          Costs over the task's simulated shapes: see vgpu/tally.h.
 *   simulation.warps_at_size  The same at the size timed on a GPU, from a sample of its groups.
 *   simulation.ignores_data   No branch or address in that sample depended on the inputs.
 *   simulation.is_stretched   Each work-item has many elements there, and few in the others.
 *   work_items                {KERNEL: how many that size launches for as many elements as are
 *                             simulated}. A fixed grid has far fewer there.
 *
 * Its cases go to the grading's simulated_cases, and a limit that is passed is a failure. */
#pragma once

#include "device/virtual_gpu.h"

typedef enum {
    SIMULATED_RIGHT,
    SIMULATED_WRONG,
    SIMULATED_IN_PART, /* It needed more work than it was given. */
    SIMULATED_STOPPED, /* The evidence has a failure, a fault or an obstacle. */
} Simulated;

/* For a grading whose plans are bound. Returns whether a device should run it too. */
bool simulation_run(Grading *grading);

/* Runs one of the context's problems whole, if it has not been, with much more work allowed. */
Simulated simulation_insist(Grading *grading, guint problem, guint64 seed);

/* Runs a plan on inputs of its own in every order that can matter, within that much work. */
Simulated simulation_try(Grading *grading, guint problem, guint64 seed, guint64 work_limit);

/* What the run that decided a case has left. */
typedef struct {
    GBytes *printed;                        /* NULL if nothing ran. */
    guint32 *outputs[CLG_MAX_TASK_BUFFERS]; /* NULL unless it ran to its end. */
    bool is_wrong;
} Observation;

void observation_clear(Observation *observation);

/* Runs the context's first problem on the solution's inputs, as the whole of a simulation. */
Simulated simulation_observe(Grading *grading, Slice *solution, Observation *observation);

/* Gives the evidence an empty simulation. */
cJSON *simulation_begin(Grading *grading);

/* Makes one run, and adds what it finds to the evidence. */
Simulated simulation_note(Grading *grading, const SimulatorRun *run, SimulatorOutcome *outcome);

bool simulation_has_findings(const Grading *grading);
