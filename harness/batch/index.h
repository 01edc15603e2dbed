/* index.h: makes a results folder's class.json from this run and what earlier runs left. */
#pragma once

#include "batch/steps.h"

/* The index's entry for a task, or NULL. */
cJSON *index_task(const cJSON *index, const char *name);

/* The same among the tasks that were taken out of the course. */
const cJSON *index_dropped_task(const cJSON *index, const char *name);

/* Fills batch->tasks. is_same_course says that the folder's last run read this run's course file.
 */
void index_list_tasks(Batch *batch, bool is_same_course);

cJSON *index_new(const Batch *batch);

/* What the results in a folder without an index tell of its students and tasks, or NULL. */
cJSON *index_from_results(Ledger *ledger);
