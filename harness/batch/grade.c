#include "batch/grade.h"

#include <math.h>

#include "base/language.h"
#include "base/text.h"
#include "batch/lateness.h"
#include "batch/students.h"
#include "report/class.h"
#include "report/markdown.h"
#include "review/review.h"

static void scale_scores(cJSON *scored, double scale)
{
    static const char *const keys[] = {"score", "max_score"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_set_number(scored, keys[i],
                        class_shown_score(json_number(scored, keys[i], NAN) * scale));
}

static cJSON *result_in_points(const Handin *handin, const cJSON *evidence)
{
    cJSON *result = review_result(handin->task->task, handin->submission, evidence);
    const double scale = handin->task->points / json_number(result, "max_score", NAN);
    scale_scores(result, scale);
    JSON_FOREACH (check, json_get(result, "checks"))
        scale_scores((cJSON *)check, scale);
    return result;
}

static void add_note(cJSON *result, const char *rule, char *taken_message)
{
    g_autofree char *message = taken_message;
    cJSON *comment = json_append_object(json_get(result, "comments"));
    json_set_string(comment, "rule", rule);
    json_set_string(comment, "severity", "note");
    json_set(comment, "path", NULL);
    json_set(comment, "line", NULL);
    json_set_string(comment, "message", message);
}

static char *readable_time(const cJSON *late, const char *key)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(json_string(late, key, ""), NULL);
    return g_date_time_format(time, "%F %T (UTC%:z)");
}

static char *late_message(const cJSON *late, double penalty)
{
    g_autofree char *handed_in = readable_time(late, "handed_in");
    g_autofree char *deadline = readable_time(late, "deadline");
    g_autofree char *points = text_score(penalty);
    return g_strdup_printf(_("This was handed in on %s, after the deadline of %s. Days late: %d. "
                             "Points taken off: %s."),
                           handed_in, deadline, (int)json_number(late, "days", 0), points);
}

static void describe_origin(cJSON *result, const Handin *handin)
{
    /* A pull request's "updated_at" moves with every review, our own included. */
    JSON_FOREACH (fact, handin->facts)
        if (!g_str_equal(fact->string, "updated_at"))
            json_set_copy(json_get(result, "submission"), fact->string, fact);
    static const char *const keys[] = {"id", "name", "login", "github_id", "group"};
    cJSON *student = json_set(result, "student", cJSON_CreateObject());
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_set_copy(student, keys[i], json_get(handin->student, keys[i]));
}

cJSON *grade_result(const Course *course, const Handin *handin, const cJSON *evidence)
{
    cJSON *result = result_in_points(handin, evidence);
    describe_origin(result, handin);
    const double earned = json_number(result, "score", NAN);
    json_set_number(result, "earned", earned);

    cJSON *late = json_set(result, "late", lateness_of(course, handin));
    const int days = (int)json_number(late, "days", 0);
    const double penalty =
        isnan(earned) ? 0 : class_shown_score(fmin(course_penalty(handin->task, days), earned));
    if (cJSON_IsObject(late))
        json_set_number(late, "penalty", penalty);

    const cJSON *grade = student_grade(handin->student, handin->task->task->name);
    const cJSON *override = json_get(grade, "override");
    const double score = class_shown_score(json_number(override, "score", earned - penalty));
    json_set_number(result, "score", score);
    json_set_flag(result, "overridden", override != NULL);
    if (override) {
        /* The reason stays out, since a review may be public. */
        g_autofree char *points = text_score(score);
        add_note(result, "override",
                 g_strdup_printf(_("The instructor set the score to %s."), points));
    } else if (days) {
        add_note(result, "late", late_message(late, penalty));
    }
    review_summarise(result);
    markdown_attach_review(result);
    return result;
}
