/* results_folder.h: a results folder. Each file in it is replaced atomically, and together they are
 * enough to write the gradebooks and the report again:
 *
 *   results/TASK/ID.json  the result
 *   sources/TASK/ID.json  its files: [{"path", "base64"}]
 *   removed/TASK/         ID.json and ID.sources: the last result that was replaced or left the
 *                         index; ID.older/N.json and N.sources: those before it
 *   class.json            the index
 *   .unfinished           there while results may be newer than the index */
#pragma once

#include "batch/index.h"

typedef struct ResultsFolder ResultsFolder;

/* Creates the folder and locks it, waiting for whoever has it. */
ResultsFolder *results_open(const char *path, GError **error);

/* NULL until a run has finished, or when the file is damaged. A course file or roster that was
 * moved or copied along with the folder is found at its new place. */
Index *results_load_index(const ResultsFolder *folder);

/* What the results tell of their students and tasks, in place of a missing index; or NULL. */
Index *results_recover_index(ResultsFolder *folder);

/* Whether the last run in the folder ended, so that the index and the results agree. */
bool results_are_finished(const char *path);

/* The ids of a task's results on the disk. */
GPtrArray *results_list(const char *path, const char *task);

/* One that was put in, now or by an earlier run. The folder owns it. */
Attempt *results_get(ResultsFolder *folder, const char *task, const char *id, GError **error);

/* Takes the attempt, without writing it. */
void results_put(ResultsFolder *folder, const char *task, const char *id, Attempt *attempt);

/* Writes an attempt as it now stands. A grade or work that this replaces goes to removed/. */
bool results_write(ResultsFolder *folder, const char *task, const char *id, GError **error);

/* The Attempts in removed/ for a submission and its versions, oldest first. */
GPtrArray *results_replaced(const ResultsFolder *folder, const char *task, const char *id);

/* Saves the index. Results of its tasks that it does not list move to removed/. */
bool results_finish(ResultsFolder *folder, Index *index, GError **error);

void results_free(ResultsFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultsFolder, results_free)
