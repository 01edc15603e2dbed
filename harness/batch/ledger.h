/* ledger.h: a results folder. Each file in it is replaced atomically, and together they are enough
 * to write the gradebooks and the report again:
 *
 *   results/TASK/ID.json  the result
 *   sources/TASK/ID.json  its files: [{"path", "base64"}]
 *   removed/TASK/         ID.json and ID.sources: the last result that was replaced or left the
 *                         index; ID.older/N.json and N.sources: those before it
 *   class.json            the index: "title", "notices", "students" (students.h), the paths of
 *                         settings.h, "tasks", and "dropped" tasks with their own "students"
 *                         A task has "name", "title", "points", "attempt", "starters" in base64,
 *                         "has_answers" and "hides_teammates" (intake.h),
 *                         "is_partial" while only --pr has graded it,
 *                         "is_ungraded" while it only has overrides, a hash of its last "source",
 *                         and which "course" file gives its terms: "this", an "other" or "none"
 *   .unfinished           there while results may be newer than the index */
#pragma once

#include "base/json.h"

typedef struct Ledger Ledger;

typedef struct {
    cJSON *result;
    GPtrArray *files; /* SourceFile. */
} LedgerAttempt;

/* Creates the folder and locks it, waiting for whoever has it. */
Ledger *ledger_open(const char *folder, GError **error);

const char *ledger_folder(const Ledger *ledger);

/* NULL until a run has finished, or when the file is damaged. */
const cJSON *ledger_index(const Ledger *ledger);

/* Whether the last run in the folder ended, so that the index and the results agree. Needs no lock.
 */
bool ledger_is_finished(const char *folder);

/* Takes the result, and a reference to the files, without writing them. */
void ledger_hold(Ledger *ledger, const char *task, const char *id, cJSON *result, GPtrArray *files);

/* Writes an attempt as it now stands. A grade or work that this replaces goes to removed/. */
bool ledger_write(Ledger *ledger, const char *task, const char *id, GError **error);

/* Both of those. */
bool ledger_save(Ledger *ledger, const char *task, const char *id, cJSON *result, GPtrArray *files,
                 GError **error);

/* The LedgerAttempts in removed/ for a submission and its versions, oldest first. */
GPtrArray *ledger_replaced(const Ledger *ledger, const char *task, const char *id);

/* The ids of a task's results on the disk. */
GPtrArray *ledger_list(const Ledger *ledger, const char *task);

/* One that was saved, now or by an earlier run. The ledger owns it. */
const LedgerAttempt *ledger_attempt(Ledger *ledger, const char *task, const char *id,
                                    GError **error);

/* Takes the new index. Results of its tasks that it does not list move to removed/, and their
 * "TASK/ID" is added to the array. */
bool ledger_finish(Ledger *ledger, cJSON *index, GPtrArray *removed, GError **error);

/* Bytes as the ledger keeps them in JSON, and back. */
cJSON *ledger_encode(GBytes *bytes);
GBytes *ledger_decode(const cJSON *string);

void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)
