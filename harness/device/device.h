/* device.h: what builds and runs a job. A driver is a table of operations. There are those of
 * OpenCL (opencl.h) and of the virtual GPU (virtual_gpu.h), and a scripted one for tests. */
#pragma once

#include "base/parallel.h"
#include "job/bind.h"
#include "job/job.h"
#include "sandbox/process.h"
#include "task/region.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"

enum {
    WORKER_MEMORY_BYTES = 768 << 20,
    DEVICE_TRUSTED_SECONDS = 120, /* For a run of the task's own kernel. */
};

#define DEVICE_LACKS_LANGUAGE "the device has no compiler for this language"
#define LIMITS_BUILD (&(const Limits){10, WORKER_MEMORY_BYTES, 1})

typedef struct Driver Driver;
typedef struct WorkerPool WorkerPool;

typedef struct {
    const Driver *driver;
    Name name, platform, version;
    int index;       /* Within its platform. */
    guint languages; /* A bit for each ProgramLanguage that it can build. */
    clg_device facts;
    bool flushes_denormals;
    const char *listing_format; /* "PTX" or "IR"; NULL when its code cannot be read. */
    char folder[PATH_MAX];      /* Of the driver's library, which workers may read. */
    bool is_pocl, is_nvidia;    /* For this folder only. */
} Device;

typedef LIST(Device) Devices;

typedef struct {
    char *log;
    GBytes *code; /* NULL if it did not build. The virtual GPU's is source for other devices. */
} BuiltProgram;

/* One job on one device. */
typedef struct {
    const Device *device;
    WorkerPool *pool;
    const Job *job;
    LIST(BuiltProgram) programs; /* A driver may stop at the first that does not build. */
    Signatures kernels;          /* Only the virtual GPU reports them. */
    Finding *obstacle;           /* Likewise: valid code that it cannot compile. */
    Process *worker;
    ParallelJob *opening;
    bool is_open, is_loaded;
    gboolean build_is_unwanted; /* Another thread may set it, to end the build early. */
} Session;

typedef struct {
    const clg_plan *plan; /* Bound. */
    const Problem *problem;
    Region *const *regions; /* For the plan's task buffers. A sample may do without. */
    double seconds;         /* The limit. */
    bool is_timed;
    /* For the virtual GPU: see vgpu/vgpu.h. */
    RunOrder order;
    guint64 work_limit;
    bool is_sample, is_probe, counts_costs;
    bool has_true_state; /* The regions hold what earlier launches on a device have left. */
} DeviceRun;

typedef struct {
    double seconds;     /* Zero if the device's clock saw nothing. */
    double disturbance; /* The share of the wall time that other programs took. */
} Lap;

typedef struct {
    Lap lap;
    /* From the virtual GPU. */
    RunEnding ending;
    double work;
    Finding stop;
    Finding *contended;
    Findings findings;
    bool wants_larger, depends_on_data, raises_doubt;
    GBytes *printed;
} RunOutcome;

/* What a job's code does wrong is a PROCESS_ERROR; any other error is the machine's. */
struct Driver {
    /* NULL for the virtual GPU, which is always there and is never the one that times. */
    bool (*describe)(WorkerPool *pool, Devices *devices, GError **error);
    /* Adds to the session's programs. sources has a GBytes for each of the job's. */
    bool (*build)(Session *session, const GPtrArray *sources, GError **error);
    /* Gets ready to run. It may be called while another thread builds. */
    bool (*open)(Session *session, GError **error);
    bool (*load)(Session *session, GError **error);
    bool (*run)(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error);

    /* The rest may be NULL. prepare does the part of a run that must not be timed. */
    bool (*prepare)(Session *session, const DeviceRun *run, GError **error);
    double (*transfer_rate)(Session *session, int buffer); /* In bytes a second; zero if unknown. */
    char *(*listing)(const Session *session, GBytes *code);
};

/* The first whose name, platform or kind ("cpu", "gpu") contains wanted; with NULL, a GPU if there
 * is one. */
const Device *device_choose(const Devices *devices, const char *wanted, GError **error);

/* Counts the devices of the same model from 0; NULL past the last. Another model's figures would
 * not be comparable. */
const Device *device_twin(const Devices *devices, const Device *device, int number);

/* How many of this machine's cores a run on the device keeps busy. */
int device_host_cores(const Device *device);

/* Without sources, builds the job's own. A program that does not build is no error. */
bool session_build(Session *session, const GPtrArray *sources, GError **error);
bool session_is_built(const Session *session);

/* For drivers: takes built, log and the code from an untrusted reply, and returns built. */
bool session_add_program(Session *session, const Message *reply);

/* Starts opening the device beside the build, unless that has been done. */
void session_open_ahead(Session *session);

/* Opens the device and loads the programs, unless that has been done. */
bool session_start(Session *session, GError **error);

/* Once prepared, a run can be repeated. Both start the session if need be. */
bool session_prepare(Session *session, const DeviceRun *run, GError **error);
bool session_run(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error);

/* Dismisses the worker but keeps the programs. */
void session_stop(Session *session);

void session_forget_programs(Session *session);
void session_clear(Session *session);

extern const Codec run_outcome_codec;
void run_outcome_clear(RunOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOutcome, run_outcome_clear)
