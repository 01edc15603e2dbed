#include "batch/batch.h"

#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/carry.h"
#include "batch/grade.h"
#include "batch/index.h"
#include "batch/on_time_commit.h"
#include "batch/progress.h"
#include "batch/rescore.h"
#include "batch/settings.h"
#include "batch/shard.h"
#include "batch/standings.h"
#include "batch/steps.h"
#include "batch/summary.h"
#include "batch/terms.h"

void batch_clear(Batch *batch)
{
    g_clear_pointer(&batch->kept, g_ptr_array_unref);
    g_clear_pointer(&batch->scored, g_hash_table_unref);
    g_clear_pointer(&batch->override_paths, g_ptr_array_unref);
    g_clear_pointer(&batch->tasks, g_array_unref);
    cJSON_Delete(batch->recovered);
    g_clear_pointer(&batch->students, students_free);
    g_clear_pointer(&batch->intake, intake_free);
    g_clear_pointer(&batch->course, course_free);
    g_clear_pointer(&batch->times, times_free);
    g_clear_pointer(&batch->ledger, ledger_free);
    g_free(batch->course_path);
    g_free(batch->roster_path);
    g_free(batch->source_hash);
    g_free(batch->read_at);
}

static bool given_or_remembered(const Batch *batch, const char *given, const char *key, char **path,
                                GError **error)
{
    if (given) {
        *path = *given ? g_canonicalize_filename(given, NULL) : NULL;
    } else if ((*path = settings_remembered(batch->ledger, key))) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return error_set(error, ERROR_USAGE,
                             "%1$s was graded with %2$s, which is gone: give its new place with "
                             "--%3$s, or --%3$s '' for none",
                             batch->options->out, *path, key);
        g_autofree char *shown = text_for_terminal(*path);
        fprintf(stderr, "Using %s as before (--%s '' stops that).\n", shown, key);
    }
    return settings_check_not_output(*path, batch->options->out, error);
}

static bool choose_tasks(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    g_autoptr(Task) wanted = options->task ? task_load(options->task, NULL) : NULL;
    for (guint i = 0; i < batch->course->tasks->len; i++) {
        CourseTask *task = batch->course->tasks->pdata[i];
        if (!options->task || g_str_equal(wanted ? wanted->name : options->task, task->task->name))
            g_ptr_array_add(batch->intake->tasks, task);
    }
    if (batch->intake->tasks->len > 1 && (options->branch || options->repositories))
        return error_set(error, ERROR_USAGE, "--branch and --repositories need --task");
    return batch->intake->tasks->len ||
           error_set(error, ERROR_USAGE, "%s has no task %s", batch->course_path, options->task);
}

/* A roster as the source is remembered too, but not in place of one that was asked for. */
static bool choose_roster(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    const cJSON *index = ledger_index(batch->ledger);
    batch->roster_was_source = !options->roster && json_flag(index, "roster_was_source");
    if (options->roster || !intake_is_roster(options->source) ||
        (json_get(index, "roster") && !batch->roster_was_source))
        return given_or_remembered(batch, options->roster, "roster", &batch->roster_path, error);
    batch->roster_path = g_canonicalize_filename(options->source, NULL);
    batch->roster_was_source = true;
    return true;
}

static bool configure(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    if (!settings_check_not_output(options->source, options->out, error) ||
        !given_or_remembered(batch, options->course, "course", &batch->course_path, error))
        return false;
    if (batch->course_path)
        batch->course = course_load(batch->course_path, error);
    else if (options->task)
        batch->course = course_of_task(options->task, error);
    else if (!options->source)
        batch->course = course_of_nothing();
    else
        error_set(error, ERROR_USAGE, "say what to grade, with --task NAME or --course FILE");
    batch->intake->course = batch->course;
    if (!batch->course ||
        ((options->source || options->shard.count) && !choose_tasks(batch, error)))
        return false;
    const char *language = options->language ? options->language : batch->course->language;
    if (language && !language_select(language, error))
        return false;
    if ((options->roster || !batch->course->roster) && !choose_roster(batch, error))
        return false;
    const char *roster = batch->roster_path ? batch->roster_path : batch->course->roster;
    return !roster || (settings_check_not_output(roster, options->out, error) &&
                       intake_load_roster(batch->intake, roster, error));
}

static bool identify_students(Batch *batch, GError **error)
{
    Intake *intake = batch->intake;
    batch->students = students_new(intake->roster);
    for (guint i = 0; i < intake->handins->len; i++) {
        Handin *handin = intake->handins->pdata[i];
        const char *task = handin->task->task->name;
        handin->student = students_admit(batch->students, handin->person, handin->alias, task);
        students_add_attempt(batch->students, handin->student, task, handin->submission->id);
    }
    g_autofree char *earlier_course = settings_remembered(batch->ledger, "course");
    index_list_tasks(batch, earlier_course && g_strcmp0(earlier_course, batch->course_path) == 0);
    if (!carry_over(batch, error))
        return false;
    for (guint i = 0; i < intake->staff->len; i++)
        students_mark_staff(batch->students, intake->staff->pdata[i]);

    g_autoptr(GPtrArray) strangers = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; intake->roster && i < intake->handins->len; i++) {
        const Handin *handin = intake->handins->pdata[i];
        const char *id = handin->submission->id,
                   *login = json_string(handin->person, "login", NULL);
        if (student_is_stranger(handin->student))
            g_ptr_array_add(strangers,
                            login ? g_strdup_printf("%s (%s)", id, login) : g_strdup(id));
    }
    intake_notice_list(intake, "From nobody on the roster, so in rows of their own", strangers);
    if (strangers->len)
        intake_notice(intake, "Absentees who could have sent those get an empty cell, not 0, until "
                              "the roster has a row for each sender.");
    return true;
}

/* What GitHub has answered is kept even when a later question fails. */
static bool settle_times(Batch *batch, GError **error)
{
    const bool succeeded =
        rescore_find_pushes(batch, error) && on_time_commit_add_all(batch, error);
    return times_save(batch->times, succeeded ? error : NULL) && succeeded;
}

typedef struct {
    Batch *batch;
    GPtrArray *handins;
    Progress *progress;
    GError *error;
} Round;

static void *copy_file(const void *original, void *data G_GNUC_UNUSED)
{
    const SourceFile *file = original;
    return source_file_new(file->path, g_bytes_ref(file->bytes));
}

/* The kernels, and those files of a whole program that the comments are about. */
static GPtrArray *files_to_show(const Submission *submission, const cJSON *result)
{
    if (!submission->project)
        return g_ptr_array_ref(submission->files);
    GPtrArray *files = g_ptr_array_copy(submission->files, copy_file, NULL);
    for (guint i = 0; i < submission->project->len; i++) {
        const SourceFile *file = submission->project->pdata[i];
        bool has_comment = false;
        JSON_FOREACH (comment, json_get(result, "comments"))
            has_comment |= json_string_is(comment, "path", file->path);
        if (has_comment && !submission_file(submission, file->path))
            g_ptr_array_add(files, copy_file(file, NULL));
    }
    return files;
}

static bool on_evidence(size_t index, cJSON *taken_evidence, void *context)
{
    Round *round = context;
    g_autoptr(cJSON) evidence = taken_evidence;
    const Handin *handin = round->handins->pdata[index];
    if (round->error)
        return false;
    progress_step(round->progress);
    Batch *batch = round->batch;
    const char *task = handin->task->task->name, *id = handin->submission->id;
    g_autoptr(cJSON) result = grade_result(batch->course, handin, evidence);
    const bool task_is_in_doubt = cJSON_IsFalse(json_get(batch->intake->has_answers, task));
    if (!batch->options->shard.count && carry_keeps_earlier(batch->ledger, result, task_is_in_doubt,
                                                            batch->kept, &batch->intake->unplaced))
        return true;
    g_hash_table_add(batch->scored, g_strconcat(task, "/", id, NULL));
    g_autoptr(GPtrArray) files = files_to_show(handin->submission, result);
    return ledger_save(batch->ledger, task, id, g_steal_pointer(&result), files, &round->error);
}

static bool grade_task(Batch *batch, const CourseTask *task, const GPtrArray *all, GError **error)
{
    g_autoptr(GPtrArray) handins = g_ptr_array_new();
    g_autoptr(GPtrArray) submissions = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Handin *handin = all->pdata[i];
        if (handin->task == task) {
            g_ptr_array_add(handins, handin);
            g_ptr_array_add(submissions, handin->submission);
        }
    }
    if (handins->len == 0)
        return true;
    GradeOptions options = batch->options->judge;
    options.keep_warm = handins->len > 1;
    g_autoptr(Grader) grader = grader_new(task->task, &options, error);
    if (!grader)
        return false;
    g_autoptr(Progress) progress = progress_new(task->task->name, handins->len);
    Round round = {batch, handins, progress, NULL};
    grader_run(grader, (Submission *const *)submissions->pdata, submissions->len, on_evidence,
               &round);
    if (round.error)
        g_propagate_error(error, round.error);
    return !round.error;
}

bool batch_open(Batch *batch, const BatchOptions *options, GError **error)
{
    batch->options = options;
    batch->intake = intake_new(options);
    batch->tasks = g_array_new(false, false, sizeof(FolderTask));
    batch->override_paths = g_ptr_array_new_with_free_func(g_free);
    batch->scored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    batch->kept = g_ptr_array_new_with_free_func(g_free);
    batch->ledger = ledger_open(options->out, error);
    batch->times = times_load(options->out);
    return batch->ledger && shard_check_folder(batch->ledger, options->shard, error) &&
           configure(batch, error);
}

bool batch_gather(Batch *batch, GError **error)
{
    const char *source = batch->options->source;
    batch->intake->earlier =
        ledger_index(batch->ledger) ?: (batch->recovered = index_from_results(batch->ledger));
    if (!source && !batch->intake->earlier)
        return error_set(error, ERROR_USAGE, "%s has no results yet: give a source to grade",
                         batch->options->out);
    if (source && !intake_gather(batch->intake, error))
        return false;
    if (source) {
        g_autofree char *place = g_canonicalize_filename(source, NULL);
        batch->source_hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    batch->read_at = g_date_time_format(now, "%FT%TZ");
    /* Like the course file, a forgotten token would change grades. */
    if (batch->intake->lacks_authors && json_flag(ledger_index(batch->ledger), "asked_github"))
        return error_set(error, ERROR_USAGE,
                         "the grades in %s rest on authors and times from GitHub, which this run "
                         "would lose: set GITHUB_TOKEN (and --repo, if it was given), or choose "
                         "another --out",
                         batch->options->out);
    return identify_students(batch, error) && terms_apply(batch, error) &&
           settle_times(batch, error);
}

bool batch_grade(Batch *batch, const GPtrArray *handins, GError **error)
{
    for (guint i = 0; i < batch->intake->tasks->len; i++)
        if (!grade_task(batch, batch->intake->tasks->pdata[i], handins, error))
            return false;
    return true;
}

bool batch_finish(Batch *batch, cJSON *index, BatchOutcome *outcome, GError **error)
{
    Intake *intake = batch->intake;
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    if (!ledger_finish(batch->ledger, index, removed, error) ||
        (!batch->options->shard.count && !standings_write_views(batch->ledger, notices, error)))
        return false;
    if (removed->len)
        fprintf(stderr, "Results moved to removed/, as they no longer count: %u.\n", removed->len);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    for (guint i = 0; i < intake->tasks->len; i++)
        g_ptr_array_add(names, ((CourseTask *)intake->tasks->pdata[i])->task->name);
    outcome->ungraded = intake->unplaced;
    outcome->summary =
        summary_text(batch->ledger, names->len ? (const char *const *)names->pdata : NULL, notices,
                     &outcome->ungraded);
    return true;
}

bool batch_run(const BatchOptions *options, BatchOutcome *outcome, GError **error)
{
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, options, error) || !batch_gather(&batch, error))
        return false;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < batch.intake->handins->len; i++)
        if (shard_takes(options->shard, batch.intake->handins->pdata[i]))
            g_ptr_array_add(own, batch.intake->handins->pdata[i]);
    if (!batch_grade(&batch, own, error))
        return false;
    g_ptr_array_sort(batch.kept, file_compare_names);
    intake_notice_list(batch.intake, CARRY_KEPT_NOTICE, batch.kept);
    if (!options->shard.count && !rescore_folder(&batch, error))
        return false;
    cJSON *index = index_new(&batch);
    if (options->shard.count)
        shard_narrow_index(index, options->shard, batch.course, batch.intake, own);
    return batch_finish(&batch, index, outcome, error);
}
