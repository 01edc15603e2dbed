/* virtual.h: runs kernels on the virtual GPU in this process, without a worker. */
#pragma once

#include "tests/support/support.h"
#include "vgpu/vgpu.h"

enum {
    VIRTUAL_WORK_LIMIT = 500000000,
};

/* What every kernel that virtual_run runs takes. `zeros` and `unset` are as long as `out`. */
#define VIRTUAL_PARAMETERS                                                                         \
    "__global const uint *in, __global uint *out, __global uint *zeros, __global uint *unset"

typedef struct {
    const char *kernel;
    clg_range global, local; /* Dimensions left out are 1. */
    const guint32 *in;
    guint32 *out; /* Receives the output, with the poison where nothing was written. */
    size_t in_length, out_length;
    RunOrder order;
} VirtualLaunch;

extern const RunOrder virtual_orders[3];

/* The options that make a source CUDA. */
#define VIRTUAL_CUDA "-DIS_CUDA"

Compiled virtual_try_compile(const char *source, const char *options);

/* Fails the test unless the source compiles. kernels, unless NULL, receives their names. */
Vgpu *virtual_compile(const char *source, const char *options, GStrv *kernels);

/* Fills in the dimensions that launches leave out, and rounds them up to whole groups. */
void virtual_fit_to_groups(clg_plan *plan);

/* Fails the test unless the run finishes. */
VgpuOutcome virtual_run(Vgpu *vgpu, const VirtualLaunch *launch);

/* The findings as JSON, one on a line; empty when there are none. */
char *virtual_describe(const VgpuOutcome *outcome);
