/* lab.h: what all of a judge's stages share: the task, the device and the problems. */
#pragma once

#include "judge/workshop.h"
#include "task/reference.h"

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
    GArray *problems; /* Problem: checked_count checked, then the simulated, then the benchmark. */
    guint checked_count;
    void (*preview)(const cJSON *evidence, void *context); /* See judge_set_preview. */
    void *preview_context;
} Lab;

Lab *lab_new(const Task *task, const JudgeOptions *options, GError **error);

const Problem *lab_problem(const Lab *lab, guint index);
guint lab_benchmark_index(const Lab *lab);

/* A cache key that starts from the fingerprint. */
GChecksum *lab_key(const Lab *lab);

void lab_free(Lab *lab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lab, lab_free)
