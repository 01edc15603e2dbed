/* context.h: what the stages of all jobs on one device share. */
#pragma once

#include "device/worker_pool.h"
#include "grade/evidence.h"
#include "grade/options.h"
#include "grade/solved_cases.h"
#include "record/recorder.h"
#include "vgpu/gpu_model.h"

typedef struct {
    const Task *task;
    GradeOptions options;
    WorkerPool *pool;
    Devices devices;
    const Device *device;
    Recorder *recorder; /* NULL unless the task takes whole programs. */
    char *secret;       /* Every input follows from it. */
    char *fingerprint;  /* Of all that evidence depends on, but the submission. */
    char *reference_hash;
    Reference *reference;
    GArray *problems; /* See reference_problems. */
    guint checked_count;
    SolvedCases *solved;
    GpuModel gpu; /* Whose speed is estimated. */
    /* What launches are told: the virtual GPU's facts, as far as the device can match them. */
    clg_device launch_facts;
    struct Benchmark *benchmarks[2]; /* At the task's size and a program's: see benchmark.h. */
} Context;

Context *context_new(const Task *task, const GradeOptions *options, GError **error);

/* The part of that which needs only the options. */
bool context_open_device(Context *context, GError **error);

const Problem *context_timed_problem(const Context *context);

/* Evidence with nothing in it but the environment. */
Evidence *context_new_evidence(const Context *context);

/* Of a checked case's inputs, on any device. */
guint64 context_case_seed(const Context *context, const JobCase *checked, guint round);

/* A few elements can be right by luck, so such a case is run this often before it earns partial
 * credit. */
guint context_convincing_rounds(const Context *context, const JobCase *checked);

/* Of the speed measured on this device. A CPU's decides nothing, and its mark is zero. */
double context_pass_mark(const Context *context);

/* A cache key that starts from the fingerprint and, unless it is NULL, the problem's shape. */
GChecksum *context_key(const Context *context, const Problem *problem);

/* Laps stop once they decide one pass mark, so evidence is a miss if its laps are too few to decide
 * the task's. */
Evidence *context_cached(const Context *context, const char *shelf, const char *key);

/* Whether the machine has all that a worker is promised. */
bool context_check_machine(guint64 buffer_bytes, GError **error);

/* The benchmarks must have been freed. */
void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)
