/* host_settings.h: the "host" object of a task.json, which has the task submitted as a whole
 * program. docs/host-programs.md gives the keys. */
#pragma once

#include "base/json.h"
#include "submission/submission.h"
#include "task/task.h"

/* It borrows from the task's JSON. */
struct HostSettings {
    const char *build;
    const cJSON *run;       /* The program and its arguments. */
    const cJSON *libraries; /* Paths; may be NULL, as may the next four. */
    const char *course, *course_ref;
    const cJSON *figures;
    const cJSON *penalties;
    bool fixed_interface;
    double min_size, max_size;
    double seconds;
    size_t memory_bytes;
};

/* Faults are ERROR_USAGE. Free it with g_free. */
HostSettings *host_settings_read(const cJSON *json, GError **error);

bool host_settings_suit_rubric(const HostSettings *settings, const cJSON *rubric, GError **error);

/* Whether the file is one of the instructor's. */
bool host_settings_is_library(const HostSettings *settings, const char *path);

/* As submission_from_tree, and for a host program with every other file too. */
Submission *task_submission(const Task *task, const char *id, Tree *tree, GStrv paths);
