/* state.h: what the steps of a batch work on. */
#pragma once

#include "base/list.h"
#include "batch/results_folder.h"
#include "batch/times.h"
#include "github/client.h"
#include "grade/grader.h"

typedef struct {
    const char *source; /* NULL only scores the folder again. */
    const char *out;
    const char *task, *course, *roster, *language; /* Each may be NULL, as may the next three. */
    const char *branch;
    const char *repositories;
    const char *github_repository;
    GArray *pull_requests; /* Their numbers (int); NULL for all. */
    Shard shard;
    gboolean no_fixes;
    GradeOptions grading;
} BatchOptions;

typedef struct {
    const BatchOptions *options;
    ResultsFolder *folder;
    Times *times;
    Course *course;
    GPtrArray *roster; /* Person; NULL when there is none. */
    GPtrArray *staff;  /* The logins that the roster lists as no student's. */
    Index *earlier;    /* What the last run left, or NULL. */
    Index *index;      /* What this run will leave. */
    GPtrArray *graded; /* Its FolderTasks that this run grades. */
    Students *students;
    GPtrArray *fixes;     /* Those still to be searched for, or NULL: see batch/fixes.h. */
    GPtrArray *notices;   /* Not yet in the index, as their lists may grow. */
    const char *read_at;  /* When the source had been read. */
    bool hides_teammates; /* In the source, a group's work names only one of its members. */
    bool lacks_authors;   /* The source has pull requests, and GitHub was not asked whose. */
    bool lacks_settings;  /* A merge without the course file, roster or overrides of its parts. */
    GitHub *github;       /* Made on first use. */
} Batch;

void batch_notice(Batch *batch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds an item to the notice "HEADING: a, b, c and 4 more." */
void batch_notice_item(Batch *batch, const char *heading, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Leaves the task to a later run, which also takes it out of batch->graded. */
void batch_skip_task(Batch *batch, FolderTask *task, const char *reason);

GitHub *batch_github(Batch *batch, GError **error);

/* Makes the index ready to save: its notices, its students' order, and no empty task. */
void batch_complete_index(Batch *batch);

void batch_clear(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)
