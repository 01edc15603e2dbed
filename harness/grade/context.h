/* context.h: what all of a grader's stages share: the task, the device and the problems. */
#pragma once

#include "device/worker_pool.h"
#include "task/reference.h"
#include "vgpu/gpu_model.h"

typedef struct {
    const Task *task;
    WorkerPool *pool;
    const Device *device;
    char *secret;      /* Every input follows from it. */
    char *fingerprint; /* Of all that evidence depends on, but the submission. */
    char *reference_hash;
    bool reads_cache;
    bool expects_many; /* Submissions. */
    cJSON *environment;
    Reference *reference;
    /* Problem: checked_count checked, then the simulated, then the size that the virtual GPU's
     * model would time, and last the benchmark. */
    GArray *problems;
    guint checked_count, model_index;
    bool has_requested_size;
    GpuModel gpu; /* Whose speed is estimated. */
    clg_device
        launch_facts; /* What launches are told: the virtual GPU's, if the device can match. */
    void (*preview)(const cJSON *evidence, void *user_data); /* See grader_set_preview. */
    void *preview_data;
} Context;

Context *context_new(const Task *task, const GradeOptions *options, GError **error);

const Problem *context_problem(const Context *context, guint index);
guint context_benchmark_index(const Context *context);

/* Of a checked shape's inputs, on any device. */
guint64 context_case_seed(const Context *context, guint index, guint round);

/* A few elements can be right by luck, so such a case is run this often before it earns partial
 * credit. */
guint context_convincing_rounds(const Context *context, guint index);

/* Of the speed measured on this device. A CPU's decides nothing, and its mark is zero. */
double context_pass_mark(const Context *context);

/* A cache key that starts from the fingerprint. */
GChecksum *context_key(const Context *context);

void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)
