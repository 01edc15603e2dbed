#include "batch/scoring.h"

#include <math.h>

#include "base/language.h"
#include "base/text.h"
#include "batch/manual.h"
#include "batch/versions.h"
#include "fix/patch.h"
#include "report/class.h"
#include "report/markdown.h"
#include "review/comment.h"
#include "review/results.h"
#include "review/review.h"

/* The rubric's own scores are noted the first time, and scaling starts from them each time, so that
 * no rounding adds up. */
static const cJSON *rubric_scores(cJSON *scored, const char *score_key)
{
    cJSON *rubric = json_get(scored, "rubric");
    if (rubric)
        return rubric;
    rubric = json_set(scored, "rubric", cJSON_CreateObject());
    json_set_number(rubric, "score", json_number(scored, score_key, NAN));
    json_set_number(rubric, "max_score", json_number(scored, "max_score", NAN));
    return rubric;
}

static void scale(cJSON *scored, const char *score_key, double factor)
{
    const cJSON *rubric = rubric_scores(scored, score_key);
    json_set_number(scored, score_key,
                    class_shown_score(json_number(rubric, "score", NAN) * factor));
    json_set_number(scored, "max_score",
                    class_shown_score(json_number(rubric, "max_score", NAN) * factor));
}

static void scale_to_points(cJSON *result, double points)
{
    const double factor = points / json_number(rubric_scores(result, "earned"), "max_score", NAN);
    scale(result, "earned", factor);
    JSON_FOREACH (check, json_get(result, "checks"))
        scale((cJSON *)check, "score", factor);
    cJSON *fix = patch_of_result(result);
    if (fix)
        scale(fix, "score", factor);
}

static void remove_fixes(cJSON *result)
{
    JSON_FOREACH (comment, json_get(result, "comments"))
        cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)comment, "fix");
}

static void remove_notes(cJSON *result)
{
    static const Rule rules[] = {RULE_LATE, RULE_OVERRIDE, RULE_ON_TIME_VERSION};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (cJSON *note; (note = result_comment(result, rule_name(rules[i])));)
            cJSON_Delete(cJSON_DetachItemViaPointer(json_get(result, "comments"), note));
}

G_GNUC_PRINTF(3, 4) static void add_note(cJSON *result, Rule rule, const char *format, ...)
{
    g_autofree char *message = TEXT_FROM_ARGUMENTS(format);
    comment_new(json_get(result, "comments"), rule, SEVERITY_NOTE, message);
}

static char *readable_time(const cJSON *late, const char *key)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(json_string(late, key, ""), NULL);
    return g_date_time_format(time, "%F %T (UTC%:z)");
}

static void add_late_note(cJSON *result, const cJSON *late, double penalty)
{
    g_autofree char *handed_in = readable_time(late, "handed_in");
    g_autofree char *deadline = readable_time(late, "deadline");
    add_note(result, RULE_LATE,
             _("This was handed in on %s, after the deadline of %s. Days late: %d. "
               "Points taken off: %s."),
             handed_in, deadline, (int)json_number(late, "days", 0), text_score(penalty));
}

static void describe_student(cJSON *result, const Person *person)
{
    cJSON *json = json_set(result, "student", cJSON_CreateObject());
    json_set_string(json, "id", person->id);
    json_set_string(json, "name", person->name);
    json_set_string(json, "login", person->login);
    json_set_string(json, "github_id", person->github_id);
    json_set_string(json, "group", person->group);
}

/* Returns the points that lateness takes off. */
static double apply_lateness(cJSON *result, const DatedWork *work)
{
    const CourseTask *task = work->task->course_task;
    if (task)
        json_set(result, "late", lateness_to_json(work));
    cJSON *late = json_get(result, "late");
    if (!cJSON_IsObject(late))
        return 0;
    const double earned = json_number(result, "earned", 0);
    const double due = task ? course_penalty(task, (int)json_number(late, "days", 0))
                            : json_number(late, "penalty", 0) + json_number(late, "waived", 0);
    const double penalty = class_shown_score(fmin(due, earned));
    const bool is_waived = json_flag(result, "overridden");
    json_set_number(late, "penalty", is_waived ? 0 : penalty);
    json_set_number(late, "waived", is_waived ? penalty : 0);
    return is_waived ? 0 : penalty;
}

void scoring_apply(Batch *batch, const FolderTask *task, const Student *student, Attempt *attempt)
{
    cJSON *result = attempt->result;
    const DatedWork work = {batch, task, student, &attempt->origin};
    const Grade *grade = student_grade(student, task->name);
    codec_write_into(&origin_codec, &attempt->origin, json_get(result, "submission"));
    if (task->course_task && !lateness_allows_fixes(&work))
        remove_fixes(result);
    if (task->course_task)
        scale_to_points(result, task->points);
    describe_student(result, &student->person);
    json_set_flag(result, "overridden", grade->is_overridden);
    const double penalty = apply_lateness(result, &work);
    const double score =
        class_shown_score(grade->is_overridden ? grade->score : attempt_earned(attempt) - penalty);
    json_set_number(result, "score", score);

    remove_notes(result);
    const cJSON *late = json_get(result, "late");
    if (grade->is_overridden) {
        /* The reason stays out, since a review may be public. */
        add_note(result, RULE_OVERRIDE, _("The instructor set the score to %s."),
                 text_score(score));
    } else if (json_number(late, "days", 0) && !json_flag(result, "manual")) {
        add_late_note(result, late, penalty);
    }
    if (!grade->is_overridden && versions_exist(&work))
        add_note(result, RULE_ON_TIME_VERSION,
                 _("An earlier version of this work is graded too, and the better score counts."));
    review_summarise(result);
    markdown_attach_review(result);
}

/* The kernels, and those files of a whole program that the comments are about. */
static GPtrArray *files_to_show(const Submission *submission, const cJSON *result)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(source_file_free);
    FOR_EACH (const SourceFile, file, submission->files)
        g_ptr_array_add(files, source_file_new(file->path, g_bytes_ref(file->bytes)));
    FOR_EACH (const SourceFile, file, submission->project) {
        bool has_comment = false;
        JSON_FOREACH (comment, json_get(result, "comments"))
            has_comment |= json_string_is(comment, "path", file->path);
        if (has_comment && !submission_file(submission, file->path))
            g_ptr_array_add(files, source_file_new(file->path, g_bytes_ref(file->bytes)));
    }
    return files;
}

Attempt *scoring_new_attempt(Batch *batch, const FolderTask *task, const Handin *handin,
                             const Evidence *evidence)
{
    const CourseTask *listed = task->course_task;
    cJSON *result = listed->task ? review_result(listed->task, handin->submission, evidence)
                                 : manual_result(listed, handin->submission);
    json_set_string(result, "task", task->name);
    codec_write_into(&origin_codec, &handin->origin, json_get(result, "submission"));
    json_set_number(result, "earned", json_number(result, "score", NAN));
    g_autoptr(GPtrArray) files = files_to_show(handin->submission, result);
    Attempt *attempt = attempt_new(result, files);
    scoring_apply(batch, task, handin->student, attempt);
    attempt->is_scored = true;
    return attempt;
}
