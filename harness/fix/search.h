/* search.h: finds a small edit that cures a submission's fault. Every edit is graded like any other
 * submission, so the evidence cache also remembers the search. */
#pragma once

#include "fix/editor.h"
#include "grade/grader.h"

typedef struct FixSearch FixSearch;

/* NULL when there is nothing to try. The result is review_result's, of that evidence. The task and
 * the submission must outlive the search. An accepted answer is searched only if takes_accepted. */
FixSearch *fix_search_new(const Task *task, const Submission *submission, const Evidence *evidence,
                          const cJSON *result, bool takes_accepted);

/* Runs searches of the grader's task side by side, each until it succeeds or has used its budget.
 */
void fix_search_run(Grader *grader, FixSearch *const *searches, size_t count);

/* Goes as far as the cache allows, and returns whether the search has ended. */
bool fix_search_recall(const Grader *grader, FixSearch *search);

/* The edit that was proven, or NULL. The search may be NULL. */
const Proposal *fix_search_edit(const FixSearch *search);

/* Gives that edit, as "fix", to the comment about the fault, in a result for the submission.
 * Returns whether there was one. */
bool fix_search_attach(const FixSearch *search, cJSON *result);

void fix_search_free(FixSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FixSearch, fix_search_free)
