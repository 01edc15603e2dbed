/* carry.h: brings what earlier runs graded into this run. A grade stays until the same submission
 * is graded again, whatever this run's source lacks. */
#pragma once

#include "batch/steps.h"

/* Admits the students of earlier runs, with their attempts at batch->tasks. */
bool carry_over(Batch *batch, GError **error);

/* Whether the folder's result must stay, as the new one found no work or could not look at it. If
 * so, an entry saying why goes into kept, and one that needs another run is counted in *ungraded.
 * task_is_in_doubt says that the whole source does not fit the task. */
bool carry_keeps_earlier(Ledger *ledger, const cJSON *result, bool task_is_in_doubt,
                         GPtrArray *kept, size_t *ungraded);

/* The start of the notice that lists those entries. */
#define CARRY_KEPT_NOTICE "The earlier grade stays, as this run had nothing to put in its place"
