/* judge.h: runs submissions in the sandbox and reports what was observed, as evidence. */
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
} JudgeOptions;

typedef struct Judge Judge;

/* Finds the device and proves that workers can be confined. The task must outlive the judge.
 * A bad option or task is ERROR_USAGE; a machine that cannot grade is ERROR_MACHINE. */
Judge *judge_new(const Task *task, const JudgeOptions *options, GError **error);

/* Takes the evidence for submissions[index]. Returning false stops the judging. */
typedef bool (*JudgeCallback)(size_t index, cJSON *evidence, void *context);

/* Examines each submission, from the cache where it can, and calls back one at a time, in no
 * particular order. Builds use all cores; timing runs alone on each device of the chosen model.
 * Our own faults are evidence too. */
void judge_all(Judge *judge, Submission *const *submissions, size_t count, JudgeCallback callback,
               void *context);

cJSON *judge_one(Judge *judge, Submission *submission);

/* Examines two versions and sets them against each other: see judge/duel.h. */
cJSON *judge_duel(Judge *judge, const Submission *old, const Submission *new);

/* Passes evidence to preview as soon as one verified lap makes the grade plain. Its timing is then
 * rough, and the laps go on. Not for a task that takes whole programs. */
void judge_set_preview(Judge *judge, void (*preview)(const cJSON *evidence, void *context),
                       void *context);

/* Gets ready now what the next submission will need. */
void judge_warm_up(Judge *judge);

void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)
