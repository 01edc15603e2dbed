/* steps.h: the steps of batch_run, which a run on a cluster takes on different machines. */
#pragma once

#include "batch/intake.h"
#include "batch/ledger.h"
#include "batch/students.h"
#include "batch/times.h"

typedef enum {
    TASK_GRADED,   /* By this run. */
    TASK_CARRIED,  /* Graded earlier, and only scored again. */
    TASK_UNGRADED, /* In the course, and not graded yet. */
    TASK_DROPPED,  /* Taken out of the course. Its results wait in case it comes back. */
} TaskState;

/* A task that the results folder or the course has. */
typedef struct {
    const char *name;
    double points;
    TaskState state;
    const CourseTask *course_task; /* NULL when the course does not list it. */
    bool keeps_terms;              /* It was graded under a course file that this run lacks. */
    const cJSON *earlier, *earlier_students; /* From the earlier index, or NULL. */
} FolderTask;

typedef struct {
    const BatchOptions *options;
    Ledger *ledger;
    Times *times;
    char *course_path, *roster_path; /* Absolute, or NULL. */
    bool roster_was_source;
    Course *course;
    Intake *intake;
    Students *students;
    cJSON *recovered;          /* Stands in for an index that is missing or damaged. */
    GArray *tasks;             /* FolderTask, in the gradebook's order. */
    GPtrArray *override_paths; /* Those that were read. */
    char *source_hash;         /* Tells one source from another. NULL without a source. */
    char *read_at;             /* When the source had been read. */
    GHashTable *scored;        /* "TASK/ID" of the results that this run has saved. */
    GPtrArray *kept;           /* See carry_keeps_earlier. */
} Batch;

/* Locks the results folder and loads the course and the roster. The batch starts as all zeros. */
bool batch_open(Batch *batch, const BatchOptions *options, GError **error);

/* Reads the source and settles everything that does not depend on running a kernel. */
bool batch_gather(Batch *batch, GError **error);

/* Saves a result for each of these Handins. */
bool batch_grade(Batch *batch, const GPtrArray *handins, GError **error);

/* Takes the index, and writes the views unless it is a shard's. */
bool batch_finish(Batch *batch, cJSON *index, BatchOutcome *outcome, GError **error);

void batch_clear(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)
