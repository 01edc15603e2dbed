/* grader.h: runs submissions in the sandbox and reports what was observed, as evidence. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "submission/submission.h"
#include "task/task.h"

typedef struct {
    const char *device; /* Part of a device's name; NULL prefers a GPU. */
    const char *seed;   /* NULL draws a secret one. */
    guint64 size;       /* Zero lets the task fit the device. */
    gboolean no_sandbox;
    gboolean no_cache; /* Measure again, even what has been measured before. */
    bool keep_warm;    /* More submissions will follow, so warm the compilers once. */
    int twin;          /* Which of several devices of that model, from 0. */
} GradeOptions;

typedef struct Grader Grader;

/* Finds the device and proves that workers can be confined. The task must outlive the grader.
 * A bad option or task is ERROR_USAGE; a machine that cannot grade is ERROR_MACHINE. */
Grader *grader_new(const Task *task, const GradeOptions *options, GError **error);

/* Takes the evidence for submissions[index]. Returning false stops the judging. */
typedef bool (*GradeCallback)(size_t index, cJSON *evidence, void *context);

/* Examines each submission, from the cache where it can, and calls back one at a time, in no
 * particular order. Builds use all cores; timing runs alone on each device of the chosen model.
 * Our own faults are evidence too. */
void grader_run(Grader *grader, Submission *const *submissions, size_t count,
                GradeCallback callback, void *context);

cJSON *grader_run_one(Grader *grader, Submission *submission);

/* Examines two versions and sets them against each other: see grade/compare_versions.h. */
cJSON *grader_compare(Grader *grader, const Submission *old, const Submission *new);

/* Passes evidence to preview as soon as one verified lap makes the grade plain. Its timing is then
 * rough, and the laps go on. Not for a task that takes whole programs. */
void grader_set_preview(Grader *grader, void (*preview)(const cJSON *evidence, void *context),
                        void *context);

/* Gets ready now what the next submission will need. */
void grader_warm_up(Grader *grader);

void grader_free(Grader *grader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grader, grader_free)
