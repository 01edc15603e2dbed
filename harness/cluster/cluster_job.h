/* cluster_job.h: a shard's folder that also holds its submissions and options, in job.json. Grading
 * it needs neither the source nor the network. */
#pragma once

#include "batch/batch.h"

/* The folder, beside the shards', that holds the submissions' files. */
#define CLUSTER_FILE_STORE "files"

/* Reads the source once, and splits the class among folders in work, count of them or with zero as
 * many as suit the class. A folder is named by its contents, so one that is already there is the
 * same job. Adds their interned names, and sets the number of submissions. */
bool cluster_job_prepare_all(const BatchOptions *options, const char *work, int count,
                             GPtrArray *names, size_t *submissions, GError **error);

/* How many results the folder has so far. */
size_t cluster_job_progress(const char *folder);

bool cluster_job_run(const char *folder, BatchOutcome *outcome, GError **error);
