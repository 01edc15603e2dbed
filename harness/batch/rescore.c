#include "batch/rescore.h"

#include "base/language.h"
#include "batch/grade.h"
#include "batch/lateness.h"
#include "batch/progress.h"
#include "batch/versions.h"

/* A result with no "rubric" does not say when its commit was seen, but being on time shows it. */
static void infer_seen_at(const cJSON *result, const CourseTask *task)
{
    cJSON *facts = json_get(result, "submission");
    const cJSON *late = json_get(result, "late");
    if (!json_get(result, "rubric") && json_string_is(late, "status", "on_time") &&
        json_get(facts, "opened_at") && !json_get(facts, "pushed_at") && !task->on_time_by_opening)
        json_set_copy(facts, "seen_at", json_get(late, "deadline"));
}

static bool find_earlier_pushes(Batch *batch, const FolderTask *task, GHashTable *regraded,
                                GError **error)
{
    for (guint i = 0; i < students_count(batch->students); i++) {
        const cJSON *student = students_at(batch->students, i);
        JSON_FOREACH (id, student_attempts(student, task->name)) {
            g_autofree char *key = g_strconcat(task->name, "/", id->valuestring, NULL);
            const LedgerAttempt *attempt =
                g_hash_table_contains(regraded, key)
                    ? NULL
                    : ledger_attempt(batch->ledger, task->name, id->valuestring, NULL);
            if (!attempt)
                continue;
            infer_seen_at(attempt->result, task->course_task);
            const DatedWork work = {batch->course, task->course_task, student,
                                    json_get(attempt->result, "submission")};
            if (!lateness_find_push(&work, batch->intake, batch->times, error))
                return false;
        }
    }
    return true;
}

bool rescore_find_pushes(Batch *batch, GError **error)
{
    const GPtrArray *handins = batch->intake->handins;
    g_autoptr(GHashTable) regraded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Progress) progress = progress_new("Asking when", handins->len);
    for (guint i = 0; i < handins->len; i++, progress_step(progress)) {
        Handin *handin = handins->pdata[i];
        g_hash_table_add(regraded,
                         g_strconcat(handin->task->task->name, "/", handin->submission->id, NULL));
        lateness_note_facts(handin, batch->times);
        versions_note_seen(batch, handin->task, handin->submission->id, handin->facts);
        const DatedWork work = lateness_work(batch->course, handin);
        if (!lateness_find_push(&work, batch->intake, batch->times, error))
            return false;
    }
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        if (task->course_task && !find_earlier_pushes(batch, task, regraded, error))
            return false;
    }
    return true;
}

static bool is_late(const cJSON *result)
{
    return json_string_is(json_get(result, "late"), "status", "late");
}

/* Only grading can look at a commit that no run has seen. */
static bool may_hide_on_time_commit(const cJSON *result, const Batch *batch, const FolderTask *task,
                                    const cJSON *student)
{
    cJSON *facts = json_get(result, "submission");
    const DatedWork work = {batch->course, task->course_task, student, facts};
    return is_late(result) && task->course_task && json_get(facts, "repository") &&
           versions_compete(&work) && !json_flag(result, "overridden") &&
           !versions_exist(student, task->name, json_string(facts, "id", ""));
}

static bool rescore_student(Batch *batch, const FolderTask *task, cJSON *student,
                            GPtrArray *newly_late, GError **error)
{
    g_autoptr(cJSON) before = cJSON_Duplicate(student_attempts(student, task->name), true);
    if (task->course_task)
        versions_choose(batch, task->course_task, student);
    const cJSON *ids = student_attempts(student, task->name);
    const bool has_same_versions = cJSON_Compare(before, ids, true);
    JSON_FOREACH (id, ids) {
        g_autofree char *key = g_strconcat(task->name, "/", id->valuestring, NULL);
        if (has_same_versions && g_hash_table_contains(batch->scored, key))
            continue;
        const LedgerAttempt *attempt =
            ledger_attempt(batch->ledger, task->name, id->valuestring, error);
        if (!attempt)
            return false;
        cJSON *result = attempt->result;
        /* Its comments cannot be worded again, so the notes follow their language. */
        const char *language = json_string(result, "language", "en");
        if (!g_str_equal(language, language_current()) && !language_select(language, error))
            return false;
        const bool was_late = is_late(result);
        grade_score(result, batch->course, task->course_task, student);
        if (!was_late && may_hide_on_time_commit(result, batch, task, student))
            g_ptr_array_add(newly_late, g_strdup(key));
        if (!ledger_write(batch->ledger, task->name, id->valuestring, error))
            return false;
    }
    return true;
}

bool rescore_folder(Batch *batch, GError **error)
{
    g_autofree char *language = g_strdup(language_current());
    g_autoptr(GPtrArray) newly_late = g_ptr_array_new_with_free_func(g_free);
    for (guint t = 0; t < batch->tasks->len; t++)
        for (guint i = 0; i < students_count(batch->students); i++)
            if (!rescore_student(batch, &g_array_index(batch->tasks, FolderTask, t),
                                 students_at(batch->students, i), newly_late, error))
                return false;
    intake_notice_list(batch->intake,
                       "Late under the new deadline; grade their source again, so that an on-time "
                       "commit can count",
                       newly_late);
    return (g_str_equal(language, language_current()) || language_select(language, error)) &&
           times_save(batch->times, error);
}
