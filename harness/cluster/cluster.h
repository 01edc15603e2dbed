/* cluster.h: a batch as a Slurm job array and a merge job that depends on it (docs/cluster.md). */
#pragma once

#include "batch/batch.h"
#include "cluster/slurm.h"

/* Waits for any jobs of this results folder, submits what is not graded yet, and follows it to the
 * end. The jobs need nothing of this process, so it may be killed at any moment. */
bool cluster_run(const BatchOptions *options, const SlurmOptions *slurm, BatchOutcome *outcome,
                 GError **error);
