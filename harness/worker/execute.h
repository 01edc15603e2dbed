/* execute.h: the one executor. It runs any plan, on a real device or on Oclgrind. */
#pragma once

#include "plan/plan.h"
#include "task/region.h"
#include "worker/worker.h"

typedef struct {
    Region *region;  /* NULL for scratch. */
    cl_mem whole;    /* With the guard bands, where there are any. */
    cl_mem argument; /* What kernels get. */
    cl_mem pin;      /* Never used: it makes the driver lock host in memory, for quick copies. */
    void *host;      /* What whole is a copy of. */
    size_t bytes;    /* Of whole. */
} DeviceBuffer;

struct Execution {
    cl_command_queue queue;
    cl_ulong local_bytes; /* That the device has. */
    GHashTable *kernels;  /* Name -> cl_kernel. */
    clg_plan *plan;
    DeviceBuffer buffers[CLG_MAX_BUFFERS];
};

/* Gives the worker a new execution, with a queue and no plan. */
bool execution_start(Worker *worker, GError **error);

bool execution_find_kernel(const Worker *worker, const char *name, GError **error);

/* The step's kernel must have been found. */
cl_int execution_launch(const Execution *execution, const clg_step *step, cl_event *event);
