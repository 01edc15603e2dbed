/* merge.h: joins results folders into one, with its gradebooks and report. */
#pragma once

#include "batch/batch.h"

/* The NULL-terminated folders are shards, or whole runs with no submission in common. A missing,
 * unfinished or repeated part is refused before anything is written. Tasks that only the out folder
 * has stay in it. */
bool merge_folders(const char *const *folders, const char *out, BatchOutcome *outcome,
                   GError **error);
