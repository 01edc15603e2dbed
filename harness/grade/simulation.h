/* simulation.h: which sizes the virtual GPU runs, and what that adds to the evidence. A limit that
 * is passed there is a failure. */
#pragma once

#include "grade/grading.h"

typedef enum {
    SIMULATED_RIGHT,
    SIMULATED_WRONG,
    SIMULATED_IN_PART, /* It needed more work than it was given. */
    SIMULATED_STOPPED, /* The evidence has a failure, a fault or an obstacle. */
} Simulated;

/* For a job whose plans are bound. Returns whether a device should run it too. */
bool simulation_run(Grading *grading);

/* Runs a case whole, if it has not been, with much more work allowed. */
Simulated simulation_insist(Grading *grading, const JobCase *one, guint64 seed);

/* The same for the timed size of a CUDA kernel that no device runs. With the task's own launch, a
 * sample of the groups does instead, unless it raises a doubt: see vgpu/probe.h. */
Simulated simulation_probe(Grading *grading, const JobCase *timed, guint64 seed);

/* Runs a case on inputs of its own in every order that can matter, within that much work. */
Simulated simulation_try(Grading *grading, const JobCase *one, guint64 seed, guint64 work_limit);

/* What the run that decided a case has left. */
typedef struct {
    GBytes *printed;                        /* NULL if nothing ran. */
    guint32 *outputs[CLG_MAX_TASK_BUFFERS]; /* NULL unless it ran to its end. */
    bool is_wrong;
} Observation;

void observation_clear(Observation *observation);

/* Runs the job's first case on the solution's inputs, as the whole of a simulation. */
Simulated simulation_observe(Grading *grading, Slice *solution, Observation *observation);

/* Makes one run, and adds what it finds to the evidence. */
Simulated simulation_note(Grading *grading, const DeviceRun *run, RunOutcome *outcome);

/* How a checked or timed case went; NULL unless it has been run whole. */
CaseResult *simulation_result(const Grading *grading, const JobCase *one);

/* Makes the virtual GPU's results the evidence's, in place of the device's. */
void simulation_overrule_device(Grading *grading);
