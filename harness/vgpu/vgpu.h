/* vgpu.h: the virtual GPU, with one submission's programs. It interprets the kernels, a warp at a
 * time, so they never run as native code and behave the same on every machine. */
#pragma once

#include "job/plan.h"
#include "vgpu/compile.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"

typedef struct Vgpu Vgpu;

typedef struct {
    BufferRole role;
    int descriptor; /* Of a file with its data; negative when there is none. */
    size_t offset;
} VgpuBuffer;

typedef struct {
    const clg_plan *plan; /* Bound to the kernels. */
    VgpuBuffer buffers[CLG_MAX_BUFFERS];
    RunOrder order;
    guint64 work_limit;
    /* Runs only some groups of some launches, and writes to no file. What a launch would have left
     * in memory is then unknown, as are inputs without a file, and proves nothing. */
    bool is_sample;
    bool is_probe; /* Of a sample: see probe.h. */
    bool counts_costs;
} VgpuRun;

typedef struct {
    RunEnding ending;
    Finding
        stop; /* Where it ended early, and for a limit the amount (index) and the most (length). */
    guint64 work;
    GArray *findings;  /* Finding */
    bool is_contended; /* Another order could give another output. */
    Finding contended;
    bool depends_on_data; /* In a sample, unknown data has decided a branch or an address. */
    bool raises_doubt;    /* For a probe. */
    GString *printed;
} VgpuOutcome;

Vgpu *vgpu_new(void);

void vgpu_add_program(Vgpu *vgpu, const Program *program);

const GPtrArray *vgpu_programs(const Vgpu *vgpu);

/* An error is the machine's. */
bool vgpu_run(Vgpu *vgpu, const VgpuRun *run, VgpuOutcome *outcome, GError **error);

void vgpu_outcome_clear(VgpuOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VgpuOutcome, vgpu_outcome_clear)

/* Over all runs so far: see coverage.h and tally.h. */
bool vgpu_wants_larger(const Vgpu *vgpu);
cJSON *vgpu_costs(const Vgpu *vgpu, bool of_samples);

/* A {unit, line} for each line with code that has never run. */
cJSON *vgpu_unreached_lines(const Vgpu *vgpu);
