/* task.h: a task's folder and its task.json. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "base/list.h"
#include "task/form.h"
#include "task/host_settings.h"
#include "task/warp_rubric.h"

/* A variant that a whole program must have. */
typedef struct {
    const char *name; /* Of its kernel; NULL when students choose it. Borrowed from the JSON. */
    double points;    /* Zero for one that the starter gives, which is not required. */
} RequiredKernel;

typedef struct {
    double correctness;
    double partly_correct; /* Instead of all other points, when only some sizes are wrong. */
    double safety;
    double bandwidth;
    double min_vs_plain;
    GArray *warps; /* WarpCheck: points for simulated counts. The keys are in warp_rubric.h. */
    LIST(RequiredKernel) kernels;
} Rubric;

typedef struct {
    const char *name, *folder; /* Interned, as are the other folders. */
    GStrv paths;               /* The kernel files in a student's repository. */
    const char *reference_folder;
    const char *examples_folder;
    Form form;
    Rubric rubric;
    cJSON *json;        /* task.json as read. */
    HostSettings *host; /* NULL unless the task takes whole programs. */
    /* A file that chooses its own launches, which only a task with host can grade; may be NULL. */
    const char *host_program;
} Task;

/* A built-in task's name, or the path of a task's folder. Faults are ERROR_USAGE. */
Task *task_load(const char *name_or_folder, GError **error);

/* The built-in tasks' names, sorted. */
GPtrArray *task_list(void);

/* Fails with ERROR_USAGE unless a task may be called that. */
bool task_check_name(const char *name, GError **error);

double task_max_score(const Task *task);

/* Whether the reference has a tuned.cl that is right for the task's element. */
bool task_has_tuned(const Task *task);

/* The folder of the starter in the task's own language, or of the one in CUDA. Interned. */
const char *task_starter_folder(const Task *task, bool in_cuda);

/* GBytes: the starters of the task's kernel files, in both languages. */
GPtrArray *task_starters(const Task *task);

void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)
