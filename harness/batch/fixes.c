#include "batch/fixes.h"

#include "batch/progress.h"
#include "batch/scoring.h"
#include "fix/search.h"
#include "review/review.h"

enum {
    SEARCHES_AT_ONCE = 32,
};

typedef struct {
    const FolderTask *task;
    const Student *student;
    const char *id; /* Interned. */
    FixSearch *search;
} Pending;

static void pending_free(void *pending)
{
    fix_search_free(((Pending *)pending)->search);
    g_free(pending);
}

void fixes_begin(const DatedWork *work, const Grader *grader, const Submission *submission,
                 const Evidence *evidence, Attempt *attempt)
{
    Batch *batch = work->batch;
    /* Only the latest version of some work is reviewed. */
    if (batch->options->no_fixes || work->origin->version_of || !lateness_allows_fixes(work))
        return;
    const Task *task = work->task->course_task->task;
    g_autoptr(cJSON) result = review_result(task, submission, evidence);
    g_autoptr(FixSearch) search = fix_search_new(task, submission, evidence, result, false);
    if (search && !fix_search_recall(grader, search)) {
        const Pending pending = {work->task, work->student, work->origin->id,
                                 g_steal_pointer(&search)};
        batch->fixes = batch->fixes ?: g_ptr_array_new_with_free_func(pending_free);
        g_ptr_array_add(batch->fixes, g_memdup2(&pending, sizeof pending));
    } else if (fix_search_attach(search, attempt->result)) {
        scoring_apply(batch, work->task, work->student, attempt);
    }
}

static void search_task(Batch *batch, const FolderTask *task)
{
    g_autoptr(GPtrArray) searches = g_ptr_array_new();
    FOR_EACH (const Pending, pending, batch->fixes)
        if (pending->task == task)
            g_ptr_array_add(searches, pending->search);
    GradeOptions options = batch->options->grading;
    options.keep_warm = searches->len > 1;
    g_autoptr(Grader) grader =
        searches->len ? grader_new(task->course_task->task, &options, NULL) : NULL;
    if (!grader)
        return;
    g_autoptr(Progress) progress = progress_new("Trying fixes", searches->len);
    for (guint first = 0; first < searches->len; first += SEARCHES_AT_ONCE) {
        const guint count = MIN(SEARCHES_AT_ONCE, searches->len - first);
        fix_search_run(grader, (FixSearch *const *)searches->pdata + first, count);
        for (guint i = 0; i < count; i++)
            progress_advance(progress, 1);
    }
}

static bool save_fix(Batch *batch, const Pending *pending, GError **error)
{
    const char *task = pending->task->name, *id = pending->id;
    Attempt *attempt = results_get(batch->folder, task, id, error);
    if (!attempt)
        return false;
    fix_search_attach(pending->search, attempt->result);
    scoring_apply(batch, pending->task, pending->student, attempt);
    return results_write(batch->folder, task, id, error);
}

bool fixes_search(Batch *batch, GError **error)
{
    FOR_EACH (const FolderTask, task, batch->index->tasks)
        search_task(batch, task);
    FOR_EACH (const Pending, pending, batch->fixes)
        if (fix_search_edit(pending->search) && !save_fix(batch, pending, error))
            return false;
    return true;
}
