/* steps.h: the steps of batch_run, which a run on a cluster takes on different machines. */
#pragma once

#include "batch/intake.h"
#include "batch/ledger.h"
#include "batch/students.h"

typedef struct {
    const BatchOptions *options;
    Ledger *ledger;
    char *course_path, *roster_path; /* Absolute, or NULL. */
    Course *course;
    Intake *intake;
    Students *students;
    cJSON *carried_tasks;
    cJSON *override_paths; /* Those that were read. */
} Batch;

/* Locks the results folder and loads the course and the roster. The batch starts as all zeros. */
bool batch_open(Batch *batch, const BatchOptions *options, GError **error);

/* Reads the source and settles everything that does not depend on running a kernel. */
bool batch_gather(Batch *batch, GError **error);

/* Saves a result for each of these Handins. */
bool batch_grade(Batch *batch, const GPtrArray *handins, GError **error);

/* The whole class's index. */
cJSON *batch_index(const Batch *batch);

/* Takes the index, and writes the views unless it is a shard's. */
bool batch_finish(Batch *batch, cJSON *index, BatchOutcome *outcome, GError **error);

void batch_clear(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)
