/* batch.h: grades a class into a results folder (docs/class.md). */
#pragma once

#include "batch/state.h"

typedef struct {
    const char *summary; /* For the terminal. Interned. */
    size_t ungraded;     /* Submissions left without a score. */
    /* If set, gets the summary before any search for fixes, which then leaves none here. */
    bool (*show_early)(const char *summary, GError **error);
} BatchOutcome;

bool batch_run(const BatchOptions *options, BatchOutcome *outcome, GError **error);

/* The steps of batch_run follow. A merge and a cluster's jobs take some of them. */

/* Locks the results folder and loads the course and the roster. The batch starts as all zeros. */
bool batch_open(Batch *batch, const BatchOptions *options, GError **error);

/* Reads the source and decides everything that does not depend on running a kernel. */
bool batch_gather(Batch *batch, GError **error);

/* Saves a result for each handin. */
bool batch_grade(Batch *batch, GError **error);

/* Saves the index and, unless it is a shard's, the gradebooks and the report. Adds the fixes. */
bool batch_finish(Batch *batch, BatchOutcome *outcome, GError **error);
