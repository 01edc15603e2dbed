#include "batch/batch.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/grade.h"
#include "batch/index.h"
#include "batch/lateness.h"
#include "batch/progress.h"
#include "batch/shard.h"
#include "batch/standings.h"
#include "batch/steps.h"
#include "batch/summary.h"
#include "batch/terms.h"

void batch_clear(Batch *batch)
{
    cJSON_Delete(batch->override_paths);
    cJSON_Delete(batch->carried_tasks);
    g_clear_pointer(&batch->students, students_free);
    g_clear_pointer(&batch->intake, intake_free);
    g_clear_pointer(&batch->course, course_free);
    g_clear_pointer(&batch->ledger, ledger_free);
    g_free(batch->course_path);
    g_free(batch->roster_path);
}

/* A folder remembers these files, or a forgotten option would silently lift every penalty. */
static char *given_or_remembered(const Batch *batch, const char *given, const char *key)
{
    const char *path = given ? given : json_string(ledger_index(batch->ledger), key, NULL);
    if (!path || !*path)
        return NULL;
    g_autofree char *shown = text_for_terminal(path);
    if (!given)
        fprintf(stderr, "Using %s as before (--%s '' stops that).\n", shown, key);
    return g_canonicalize_filename(path, NULL);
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

static bool configure(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    batch->course_path = given_or_remembered(batch, options->course, "course");
    if (batch->course_path)
        batch->course = course_load(batch->course_path, error);
    else if (options->task)
        batch->course = course_of_task(options->task, error);
    else
        error_set(error, ERROR_USAGE, "say what to grade, with --task NAME or --course FILE");
    batch->intake->course = batch->course;
    if (!batch->course || !choose_tasks(batch, error))
        return false;
    const char *language = options->language ? options->language : batch->course->language;
    if (language && !language_select(language, error))
        return false;
    if (options->roster || !batch->course->roster)
        batch->roster_path = given_or_remembered(batch, options->roster, "roster");
    const char *roster = batch->roster_path ? batch->roster_path : batch->course->roster;
    return !roster || intake_load_roster(batch->intake, roster, error);
}

static void identify_students(Batch *batch)
{
    Intake *intake = batch->intake;
    batch->students = students_new(intake->roster);
    for (guint i = 0; i < intake->handins->len; i++) {
        Handin *handin = intake->handins->pdata[i];
        const char *task = handin->task->task->name;
        handin->student = students_admit(batch->students, handin->person, handin->alias, task);
        students_add_attempt(batch->students, handin->student, task, handin->submission->id);
    }
    batch->carried_tasks = index_carry_over(batch->ledger, intake, batch->students);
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
}

static GPtrArray *all_task_names(const Batch *batch)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < batch->course->tasks->len; i++)
        g_ptr_array_add(names, ((CourseTask *)batch->course->tasks->pdata[i])->task->name);
    JSON_FOREACH (task, batch->carried_tasks) {
        const char *name = json_string(task, "name", "");
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

/* The course's file, by default overrides.csv beside it, and the results folder's. */
static bool apply_overrides(Batch *batch, GError **error)
{
    g_autofree char *usual = g_strconcat(batch->course_path, "/../overrides.csv", NULL);
    g_autofree char *beside_course = usual ? g_canonicalize_filename(usual, NULL) : NULL;
    g_autofree char *in_results = g_build_filename(batch->options->out, "overrides.csv", NULL);
    const char *named = batch->course->overrides;
    g_autofree char *first = beside_course ? realpath(named ? named : beside_course, NULL) : NULL;
    g_autofree char *second = realpath(in_results, NULL);
    if (named && !first)
        return error_set(error, ERROR_USAGE, "%s: overrides: %s does not exist", batch->course_path,
                         named);
    batch->override_paths = cJSON_CreateArray();
    cJSON_AddItemToArray(batch->override_paths, first ? cJSON_CreateString(first) : NULL);
    cJSON_AddItemToArray(batch->override_paths, second ? cJSON_CreateString(second) : NULL);
    g_autoptr(GPtrArray) names = all_task_names(batch);
    return (!first || terms_apply_overrides(first, names, batch->intake, batch->students, error)) &&
           (!second || g_strcmp0(first, second) == 0 ||
            terms_apply_overrides(second, names, batch->intake, batch->students, error));
}

static bool settle_terms(Batch *batch, GError **error)
{
    if (!terms_apply_course(batch->course, batch->intake, batch->students, error)) {
        g_prefix_error(error, "%s: ", batch->course_path);
        return false;
    }
    g_autofree char *push_times = g_build_filename(batch->options->out, "push-times.json", NULL);
    return apply_overrides(batch, error) &&
           lateness_find_pushes(batch->course, batch->intake, push_times, error);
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
    cJSON *result = grade_result(round->batch->course, handin, evidence);
    g_autoptr(GPtrArray) files = files_to_show(handin->submission, result);
    return ledger_save(round->batch->ledger, handin->task->task->name, handin->submission->id,
                       result, files, &round->error);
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
    JudgeOptions options = batch->options->judge;
    options.keep_warm = handins->len > 1;
    g_autoptr(Judge) judge = judge_new(task->task, &options, error);
    if (!judge)
        return false;
    g_autoptr(Progress) progress = progress_new(task->task->name, handins->len);
    Round round = {batch, handins, progress, NULL};
    judge_all(judge, (Submission *const *)submissions->pdata, submissions->len, on_evidence,
              &round);
    if (round.error)
        g_propagate_error(error, round.error);
    return !round.error;
}

bool batch_open(Batch *batch, const BatchOptions *options, GError **error)
{
    batch->options = options;
    batch->intake = intake_new(options);
    batch->ledger = ledger_open(options->out, error);
    return batch->ledger && shard_check_folder(batch->ledger, options->shard, error) &&
           configure(batch, error);
}

bool batch_gather(Batch *batch, GError **error)
{
    batch->intake->earlier = ledger_index(batch->ledger);
    if (!intake_gather(batch->intake, error))
        return false;
    /* Like the course file, a forgotten token would change grades. */
    if (batch->intake->lacks_authors && json_flag(ledger_index(batch->ledger), "asked_github"))
        return error_set(error, ERROR_USAGE,
                         "the grades in %s rest on authors and times from GitHub, which this run "
                         "would lose: set GITHUB_TOKEN (and --repo, if it was given), or choose "
                         "another --out",
                         batch->options->out);
    identify_students(batch);
    return settle_terms(batch, error);
}

bool batch_grade(Batch *batch, const GPtrArray *handins, GError **error)
{
    for (guint i = 0; i < batch->intake->tasks->len; i++)
        if (!grade_task(batch, batch->intake->tasks->pdata[i], handins, error))
            return false;
    return true;
}

cJSON *batch_index(const Batch *batch)
{
    cJSON *index = index_new(batch->course, batch->intake, batch->students, batch->carried_tasks);
    json_set_string(index, "course", batch->course_path);
    json_set_string(index, "roster", batch->roster_path);
    json_set_copy(index, "overrides", batch->override_paths);
    json_set_flag(index, "asked_github",
                  batch->intake->has_authors ||
                      json_flag(ledger_index(batch->ledger), "asked_github"));
    json_set_number(index, "unplaced", batch->intake->unplaced);
    return index;
}

bool batch_finish(Batch *batch, cJSON *index, BatchOutcome *outcome, GError **error)
{
    Intake *intake = batch->intake;
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    if (!ledger_finish(batch->ledger, index, removed, error) ||
        (!batch->options->shard.count && !standings_write_views(batch->ledger, error)))
        return false;
    if (removed->len)
        fprintf(stderr, "Results moved to removed/, as the source no longer has them: %u.\n",
                removed->len);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    for (guint i = 0; i < intake->tasks->len; i++)
        g_ptr_array_add(names, ((CourseTask *)intake->tasks->pdata[i])->task->name);
    outcome->ungraded = intake->unplaced;
    outcome->summary =
        summary_text(batch->ledger, (const char *const *)names->pdata, &outcome->ungraded);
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
    cJSON *index = batch_index(&batch);
    if (options->shard.count)
        shard_narrow_index(index, options->shard, batch.course, batch.intake, own);
    return batch_finish(&batch, index, outcome, error);
}
