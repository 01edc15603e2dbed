/* lab.h: what all of a judge's stages share: the task, the device and the problems. */
#pragma once

#include "judge/workshop.h"
#include "task/reference.h"
#include "vgpu/gpu_model.h"

typedef struct {
    const Task *task;
    Workshop *workshop;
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
    void (*preview)(const cJSON *evidence, void *context); /* See judge_set_preview. */
    void *preview_context;
} Lab;

Lab *lab_new(const Task *task, const JudgeOptions *options, GError **error);

const Problem *lab_problem(const Lab *lab, guint index);
guint lab_benchmark_index(const Lab *lab);

/* Of a checked shape's inputs, on any device. */
guint64 lab_case_seed(const Lab *lab, guint index, guint round);

/* A few elements can be right by luck, so such a case is run this often before it earns partial
 * credit. */
guint lab_convincing_rounds(const Lab *lab, guint index);

/* Of the speed measured on this device. A CPU's decides nothing, and its mark is zero. */
double lab_pass_mark(const Lab *lab);

/* A cache key that starts from the fingerprint. */
GChecksum *lab_key(const Lab *lab);

void lab_free(Lab *lab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lab, lab_free)
