#include "batch/batch.h"

#include "base/error.h"
#include "base/text.h"
#include "batch/carry.h"
#include "batch/final_grades.h"
#include "batch/fixes.h"
#include "batch/on_time_commit.h"
#include "batch/progress.h"
#include "batch/rescore.h"
#include "batch/scoring.h"
#include "batch/settings.h"
#include "batch/shard.h"
#include "batch/sources.h"
#include "batch/student_settings.h"
#include "batch/summary.h"
#include "course/overrides.h"
#include "report/class_files.h"

bool batch_open(Batch *batch, const BatchOptions *options, GError **error)
{
    batch->options = options;
    batch->index = index_new();
    batch->index->shard = options->shard;
    batch->graded = g_ptr_array_new();
    batch->staff = g_ptr_array_new();
    if (!(batch->folder = results_open(options->out, error)))
        return false;
    batch->times = times_load(options->out);
    batch->earlier = results_load_index(batch->folder);
    if (!shard_check_folder(batch, error))
        return false;
    batch->earlier = batch->earlier ?: results_recover_index(batch->folder);
    batch->index->asked_github = batch->earlier && batch->earlier->asked_github;
    return settings_load(batch, error);
}

/* A notice each, since the instructor needs them all to complete the roster. */
static void list_unplaced(Batch *batch)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (const Handin, handin, task->handins) {
            if (!handin->why_unplaced || !student_is_stranger(handin->student) ||
                !g_hash_table_add(listed, (char *)handin->origin.id))
                continue;
            batch_notice(batch, "These pull requests could not be placed, so they have rows of "
                                "their own. Give their addresses in the roster's \"commit emails\" "
                                "column, or their numbers in \"pull requests\".");
            batch_notice_item(batch, text_intern_printf("  Not placed (%s)", handin->why_unplaced),
                              "%s", handin->origin.id);
        }
}

static void note_strangers(Batch *batch)
{
    bool has_any = false;
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (const Handin, handin, task->handins) {
            if (!student_is_stranger(handin->student))
                continue;
            has_any = true;
            const char *login = handin->person.login;
            if (!handin->why_unplaced)
                batch_notice_item(batch, "From nobody on the roster, so in rows of their own",
                                  "%s%s%s%s", handin->origin.id, login ? " (" : "", login ?: "",
                                  login ? ")" : "");
        }
    list_unplaced(batch);
    if (has_any)
        batch_notice(batch, "Absentees who could have sent those get an empty cell, not 0, until "
                            "the roster has a row for each sender.");
}

static bool identify_students(Batch *batch, GError **error)
{
    batch->students = students_new(batch->roster);
    batch->index->students = g_ptr_array_ref(batch->students->list);
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (Handin, handin, task->handins) {
            handin->student =
                students_admit(batch->students, &handin->person, handin->alias, task->name);
            students_add_attempt(batch->students, handin->student, task->name, handin->origin.id);
        }
    if (!carry_over(batch, error))
        return false;
    if (batch->roster)
        note_strangers(batch);
    return true;
}

/* What GitHub has answered is kept even when a later question fails. */
static bool find_times(Batch *batch, GError **error)
{
    const bool succeeded =
        rescore_find_pushes(batch, error) && on_time_commit_add_all(batch, error);
    return times_save(batch->times, succeeded ? error : NULL) && succeeded;
}

bool batch_gather(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    if (!options->source && !batch->earlier)
        return error_set(error, ERROR_USAGE, "%s has no results yet: give a source to grade",
                         options->out);
    if (options->source && !sources_read(batch, error))
        return false;
    /* Like the course file, a forgotten token would change grades. */
    if (batch->lacks_authors && batch->index->asked_github)
        return error_set(error, ERROR_USAGE,
                         "the grades in %s rest on authors and times from GitHub, which this run "
                         "would lose: set GITHUB_TOKEN (and --repo, if it was given), or choose "
                         "another --out",
                         options->out);
    batch->index->title = batch->course->name ?: batch->index->title ?: batch->earlier->title;
    return identify_students(batch, error) && student_settings_apply(batch, error) &&
           find_times(batch, error);
}

typedef struct {
    Batch *batch;
    const FolderTask *task;
    const Grader *grader;
    Progress *progress;
    GError *error;
} Grading;

static bool on_evidence(size_t index, Evidence *taken_evidence, void *context)
{
    Grading *grading = context;
    g_autoptr(Evidence) evidence = taken_evidence;
    const Handin *handin = grading->task->handins->pdata[index];
    if (grading->error)
        return false;
    progress_advance(grading->progress, 1);
    Attempt *attempt = scoring_new_attempt(grading->batch, grading->task, handin, evidence);
    if (!json_string_is(attempt->result, "verdict", "accepted"))
        fixes_begin(&(DatedWork){grading->batch, grading->task, handin->student, &attempt->origin},
                    grading->grader, handin->submission, evidence, attempt);
    return carry_save_attempt(grading->batch, grading->task, attempt, &grading->error);
}

static bool grade_task(Batch *batch, const FolderTask *task, GError **error)
{
    g_autoptr(GPtrArray) submissions = g_ptr_array_new();
    FOR_EACH (const Handin, handin, task->handins)
        g_ptr_array_add(submissions, handin->submission);
    GradeOptions options = batch->options->grading;
    options.results = batch->options->out;
    options.keep_warm = submissions->len > 1;
    g_autoptr(Grader) grader = grader_new(task->course_task->task, &options, error);
    if (!grader)
        return false;
    g_autoptr(Progress) progress = progress_new(task->name, submissions->len);
    Grading grading = {batch, task, grader, progress, NULL};
    grader_run(grader, (Submission *const *)submissions->pdata, submissions->len, on_evidence,
               &grading);
    return error_pass(error, &grading.error);
}

bool batch_grade(Batch *batch, GError **error)
{
    FOR_EACH (const FolderTask, task, batch->graded) {
        const bool is_manual = !task->course_task->task;
        if (!is_manual && task->handins->len && !grade_task(batch, task, error))
            return false;
        FOR_EACH (const Handin, handin, is_manual ? task->handins : NULL)
            if (!carry_save_attempt(batch, task, scoring_new_attempt(batch, task, handin, NULL),
                                    error))
                return false;
    }
    return true;
}

/* The gradebooks stay as they are, and may already be open. Takes the notices of their class. */
static bool add_fixes_to_report(Batch *batch, Class *written, GError **error)
{
    if (!fixes_search(batch, error) || !results_finish(batch->folder, batch->index, error))
        return false;
    g_autoptr(Class) class = final_grades_new(batch, error);
    if (!class)
        return false;
    GPtrArray *fewer = class->notices;
    class->notices = written->notices;
    written->notices = fewer;
    return class_write_report(class, batch->options->out, error);
}

bool batch_finish(Batch *batch, BatchOutcome *outcome, GError **error)
{
    const bool is_shard = batch->index->shard.count;
    /* A shard may be merged as soon as it is finished, so its fixes come first. */
    if (is_shard && !fixes_search(batch, error))
        return false;
    batch_complete_index(batch);
    if (is_shard)
        shard_drop_others(batch);
    if (!results_finish(batch->folder, batch->index, error))
        return false;
    FOR_EACH (const char, path, is_shard ? NULL : batch->index->overrides)
        if (!overrides_keep_copy(path, batch->options->out, error))
            return false;
    g_autoptr(Class) class = final_grades_new(batch, error);
    if (!class || (!is_shard && !class_write_files(class, batch->options->out, error)))
        return false;
    outcome->ungraded = batch->index->unplaced;
    outcome->summary = text_keep(summary_text(batch, class, &outcome->ungraded));
    if (is_shard || !batch->fixes)
        return true;
    const char *summary = outcome->show_early ? g_steal_pointer(&outcome->summary) : NULL;
    return (!summary || outcome->show_early(summary, error)) &&
           add_fixes_to_report(batch, class, error);
}

bool batch_run(const BatchOptions *options, BatchOutcome *outcome, GError **error)
{
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, options, error) || !batch_gather(&batch, error))
        return false;
    if (options->shard.count)
        shard_take_own(&batch);
    return batch_grade(&batch, error) && (options->shard.count || rescore_folder(&batch, error)) &&
           batch_finish(&batch, outcome, error);
}
