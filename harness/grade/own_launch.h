/* own_launch.h: the <<<grid, block>>> with which a CUDA file's host code launches its kernel. One
 * whose grid grows in step with the sizes replaces the task's (docs/cuda.md). */
#pragma once

#include "job/bind.h"
#include "job/job.h"

typedef struct {
    guint64 threads;  /* In a block. */
    guint32 sizes;    /* A bit for each parameter in the product that the blocks share. */
    guint64 elements; /* Of that product, for each block. With no sizes there is one block. */
} LaunchAxis;

typedef struct {
    Name kernel;
    LaunchAxis axes[3];
    guint64 shared_bytes; /* Zero unless the kernel has an extern __shared__ array. */
} OwnLaunch;

typedef LIST(OwnLaunch) OwnLaunches;

/* Adds the launches that can be used. Returns whether the host code may launch its kernels in
 * another way than the job then does. The job's plans are not bound yet. */
bool own_launches_read(OwnLaunches *launches, const Job *job, const Signatures *kernels);

/* These go before and after bind_plan. */
void own_launches_add_shared_memory(const OwnLaunches *launches, clg_plan *plan);
void own_launches_set_grids(const OwnLaunches *launches, clg_plan *plan);
