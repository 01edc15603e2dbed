/* worker.h: the state of clgrade-worker, and the operations that clgrade can ask of it. */
#pragma once

#include <CL/cl.h>
#include <glib.h>
#include <stdbool.h>

#include "sandbox/message.h"

typedef struct Execution Execution;
typedef struct Vgpu Vgpu;

typedef struct {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    bool shares_memory;  /* The device works on host memory itself. */
    GPtrArray *programs; /* cl_program, in the order they were built or loaded. */
    Execution *execution;
    Vgpu *vgpu;
    void *launch; /* A loaded launch.c's function. */
} Worker;

typedef bool Operation(Worker *worker, const Message *request, Message *reply, GError **error);

/* device.c */
Operation operation_preload;  /* Loads the drivers but starts none of their threads. */
Operation operation_describe; /* -> blob: each Device, with what its driver says of it */
Operation operation_open;     /* platform, device */

/* compile.c */
Operation operation_warm;  /* Builds something small, so that forks start warm; for POCL. */
Operation operation_build; /* options, blob: source -> built, log, blob: its binary */
Operation operation_load;  /* blob: a binary */

/* slim.c */
Operation operation_usual_library; /* blob: what "warm" has once replied with */
Operation operation_slim;          /* blob: all the sources to be built -> covered */

/* execute.c */
bool execution_start(Worker *worker, GError **error); /* Makes the queue, unless there is one. */
Operation operation_prepare;  /* blob: a bound plan; descriptors: the task's regions */
Operation operation_run;      /* -> device_seconds */
Operation operation_transfer; /* buffer -> seconds: copying it to the host */

/* simulate.c */
Operation operation_load_compiler; /* -> folder */
/* options, blob: source -> built, log, kernels (see job/bind.h), blob: the source for devices */
Operation operation_compile;
/* order, work_limit, is_sample, counts_costs, buffers: [{role, offset}], blob: a bound plan,
 * descriptors: of the buffers with an offset -> as a VgpuOutcome, blob: what was printed */
Operation operation_simulate;
/* blob: a bundle of gpu, plan, small_plan and each input -> a SpeedEstimate */
Operation operation_estimate;
Operation operation_summarise; /* -> warps, warps_at_size, unreached */

/* disassemble.c */
Operation operation_disassemble; /* blob: one of POCL's binaries -> blob: its IR as text */

/* launch.c */
Operation operation_build_launch; /* headers, blob: C source -> built, log */
Operation operation_plan;         /* blob: a shape, a device and a blank plan -> blob: the plan */

/* workspace.c */
Operation operation_supervise; /* What sandbox/supervisor.h asks for -> ending, detail, blob: the
                                  output */

/* places.c */
Operation
    operation_collect; /* recording, program, root, own_files -> places, blob: the recording */

/* Turns a failed OpenCL call into an error of the machine's. */
bool worker_check(cl_int status, const char *action, GError **error);

const char *worker_status_name(cl_int status);
