#include "batch/rescore.h"

#include "base/language.h"
#include "base/text.h"
#include "batch/progress.h"
#include "batch/scoring.h"
#include "batch/versions.h"

/* A result with no "rubric" does not say when its commit was seen, but being on time shows it. */
static void infer_seen_at(Attempt *attempt, const CourseTask *task)
{
    const cJSON *late = json_get(attempt->result, "late");
    if (!json_get(attempt->result, "rubric") && json_string_is(late, "status", "on_time") &&
        attempt->origin.opened_at && !attempt->origin.pushed_at && !task->on_time_by_opening)
        attempt->origin.seen_at = text_intern(json_string(late, "deadline", NULL));
}

static bool find_push_of_handin(Batch *batch, const FolderTask *task, Handin *handin,
                                GError **error)
{
    Origin *origin = &handin->origin;
    /* A pull request's "updated_at" moves with every review, our own included. */
    g_autofree char *key = g_strdup_printf("seen %s#%d@%s", origin->repository ?: "",
                                           origin->pull_request, origin->commit ?: "");
    origin->seen_at = times_keep_first(batch->times, key, handin->updated_at);
    const DatedWork work = {batch, task, handin->student, origin};
    versions_note_seen(&work);
    return lateness_find_push(&work, error);
}

static bool find_pushes(Batch *batch, const FolderTask *task, GError **error)
{
    g_autoptr(GHashTable) regraded = g_hash_table_new(NULL, NULL);
    g_autoptr(Progress) progress = progress_new("Asking when", task->handins->len);
    FOR_EACH (Handin, handin, task->handins) {
        g_hash_table_add(regraded, (char *)handin->origin.id);
        if (handin->submission && !find_push_of_handin(batch, task, handin, error))
            return false;
        progress_advance(progress, 1);
    }
    FOR_EACH (const Student, student, batch->index->students)
        FOR_EACH (const char, id, student_grade(student, task->name)->attempts) {
            Attempt *attempt = g_hash_table_contains(regraded, id)
                                   ? NULL
                                   : results_get(batch->folder, task->name, id, NULL);
            if (!attempt)
                continue;
            infer_seen_at(attempt, task->course_task);
            if (!lateness_find_push(&(DatedWork){batch, task, student, &attempt->origin}, error))
                return false;
        }
    return true;
}

bool rescore_find_pushes(Batch *batch, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    batch->read_at = text_keep(g_date_time_format(now, "%FT%TZ"));
    FOR_EACH (const FolderTask, task, batch->index->tasks)
        if (task->course_task && !find_pushes(batch, task, error))
            return false;
    return true;
}

static bool rescore_attempt(const DatedWork *work, Attempt *attempt, GError **error)
{
    /* Its comments cannot be worded again, so the notes follow their language. */
    if (!language_select(json_string(attempt->result, "language", "en"), error))
        return false;
    const bool was_late = json_string_is(json_get(attempt->result, "late"), "status", "late");
    scoring_apply(work->batch, work->task, work->student, attempt);
    /* Only grading can look at a commit that no run has seen. */
    if (!was_late && work->task->course_task && work->origin->repository &&
        lateness_of(work) == LATENESS_LATE && versions_compete(work) && !versions_exist(work) &&
        !student_grade(work->student, work->task->name)->is_overridden)
        batch_notice_item(
            work->batch,
            "Late under the new deadline; grade their source again, so that an on-time "
            "commit can count",
            "%s/%s", work->task->name, work->origin->id);
    return true;
}

static bool rescore_student(Batch *batch, const FolderTask *task, Student *student, GError **error)
{
    const bool has_other_versions = task->course_task && versions_choose(batch, task, student);
    FOR_EACH (const char, id, student_grade(student, task->name)->attempts) {
        Attempt *attempt = results_get(batch->folder, task->name, id, error);
        if (attempt && attempt->is_scored && !has_other_versions)
            continue;
        if (!attempt ||
            !rescore_attempt(&(DatedWork){batch, task, student, &attempt->origin}, attempt,
                             error) ||
            !results_write(batch->folder, task->name, id, error))
            return false;
    }
    return true;
}

bool rescore_folder(Batch *batch, GError **error)
{
    const char *language = language_current();
    FOR_EACH (const FolderTask, task, batch->index->tasks)
        FOR_EACH (Student, student, batch->index->students)
            if (!rescore_student(batch, task, student, error))
                return false;
    return language_select(language, error) && times_save(batch->times, error);
}
