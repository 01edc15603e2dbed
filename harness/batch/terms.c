#include "batch/terms.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "source/table.h"
#include "task/deadline.h"

/* Sets *student to NULL for somebody unknown, which is a fault only when everybody must be known.
 */
static bool find(const Students *students, const char *text, bool must_exist, cJSON **student,
                 GError **error)
{
    g_autoptr(GError) cause = NULL;
    *student = students_find(students, text, &cause);
    return *student || (!must_exist && error_is(cause, ERROR_MISSING)) ||
           error_set(error, ERROR_USAGE, "%s", cause->message);
}

/* Without a roster, a student is unknown until the first submission. */
static bool knows_everybody(const Intake *intake)
{
    return intake->roster && !intake->options->pull_requests;
}

static bool apply_groups(const Course *course, const Intake *intake, Students *students,
                         GError **error)
{
    JSON_FOREACH (group, course->groups)
        JSON_FOREACH (member, group) {
            cJSON *student;
            if (!find(students, member->valuestring, knows_everybody(intake), &student, error))
                return false;
            const char *earlier = json_string(student, "group", NULL);
            if (earlier && !text_equal_folded(earlier, group->string))
                return error_set(error, ERROR_USAGE, "%s is in both %s and %s", member->valuestring,
                                 earlier, group->string);
            if (student)
                json_set_string(student, "group", group->string);
        }
    return true;
}

static bool group_exists(const Course *course, const cJSON *roster, const char *name)
{
    JSON_FOREACH (group, course->groups)
        if (text_equal_folded(group->string, name))
            return true;
    JSON_FOREACH (row, roster)
        if (text_equal_folded(json_string(row, "group", ""), name))
            return true;
    return false;
}

static bool apply_task(const Course *course, const CourseTask *task, Intake *intake,
                       Students *students, GError **error)
{
    JSON_FOREACH (deadline, json_get(task->json, "group_deadlines"))
        if (!group_exists(course, intake->roster, deadline->string))
            return error_set(
                error, ERROR_USAGE,
                "group_deadlines: neither the roster nor \"groups\" has a group \"%s\"",
                deadline->string);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    JSON_FOREACH (extension, json_get(task->json, "extensions")) {
        cJSON *student;
        if (!find(students, extension->string, knows_everybody(intake), &student, error)) {
            g_prefix_error(error, "extensions: ");
            return false;
        }
        cJSON *grade = student ? student_open_grade(student, task->task->name) : NULL;
        if (json_get(grade, "extension"))
            return error_set(error, ERROR_USAGE, "extensions: %s has two", extension->string);
        if (grade)
            json_set_copy(grade, "extension", extension);
        else if (!intake->options->pull_requests)
            g_ptr_array_add(unknown, extension->string);
    }
    intake_notice_list(intake, "Extensions that match nobody who has handed anything in", unknown);
    return true;
}

bool terms_apply_course(const Course *course, Intake *intake, Students *students, GError **error)
{
    if (!apply_groups(course, intake, students, error)) {
        g_prefix_error(error, "groups: ");
        return false;
    }
    for (guint i = 0; i < intake->tasks->len; i++) {
        const CourseTask *task = intake->tasks->pdata[i];
        if (!apply_task(course, task, intake, students, error)) {
            g_prefix_error(error, "%s: ", task->task->name);
            return false;
        }
    }
    return true;
}

static const TableColumn OVERRIDE_COLUMNS[] = {
    {"student", "|student|id|login|username|submission|студент|"},
    {"task", "|task|assignment|задача|задание|"},
    {"score", "|score|points|grade|балл|баллы|оценка|"},
    {"handed in", "|handedin|сдано|"},
    {"reason", "|reason|comment|note|причина|комментарий|"},
    {NULL, NULL},
};

static bool read_score(const cJSON *row, const CourseTask *task, double *score, GError **error)
{
    const char *written = json_string(row, "score", "");
    /* "1,000" could be a thousand or one. */
    if (!g_regex_match_simple("^\\+?(\\d+([.,](\\d{0,2}|\\d{4,}))?|[.,]\\d\\d?)$", written, 0, 0))
        return table_refuse(row, error, "the score must be a number such as 4 or 4.25, not \"%s\"",
                            written);
    g_autofree char *with_point = g_strdelimit(g_strdup(written), ",", '.');
    *score = g_ascii_strtod(with_point, NULL);
    /* Room for a bonus, but not for 45 in place of 4.5. */
    return *score <= 2 * task->points ||
           table_refuse(row, error, "%s is more than twice the %g points of %s", written,
                        task->points, task->task->name);
}

/* The one of the names that the row means. */
static const char *read_task(const cJSON *row, const GPtrArray *names, GError **error)
{
    const char *name = json_string(row, "task", names->len == 1 ? names->pdata[0] : "");
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        if (text_equal_folded(names->pdata[i], name))
            return names->pdata[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    }
    table_refuse(row, error, "the task must be one of %s, not \"%s\"", known->str, name);
    return NULL;
}

/* The grades of a task that this run leaves alone stay as they were. */
static void note_if_waiting(const cJSON *row, const char *task, Intake *intake,
                            const Students *students)
{
    const char *who = json_string(row, "student", "");
    const cJSON *grade = student_grade(students_find(students, who, NULL), task);
    g_autofree char *written = g_strdelimit(g_strdup(json_string(row, "score", "-1")), ",", '.');
    const bool is_applied =
        json_number(json_get(grade, "override"), "score", -1) == g_ascii_strtod(written, NULL) &&
        g_strcmp0(json_string(grade, "handed_in", NULL), json_string(row, "handed in", NULL)) == 0;
    if (grade && !is_applied)
        intake_notice(intake, "The override for %s in %s waits until that task is graded again.",
                      who, task);
}

/* The overrides.csv that the report offers replaces this one, so it needs these rows too. */
static void keep_unapplied(const cJSON *row, const char *task, Intake *intake,
                           const Students *students)
{
    const char *who = json_string(row, "student", "");
    cJSON *kept = cJSON_Duplicate(row, true);
    json_set_string(kept, "student",
                    json_string(students_find(students, who, NULL), "id", who + (*who == '@')));
    json_set_string(kept, "task", task);
    cJSON_AddItemToArray(intake->unapplied_overrides, kept);
}

static bool check_cells(const cJSON *row, GError **error)
{
    const char *missing = !json_get(row, "student")                                ? "student"
                          : !json_get(row, "score") && !json_get(row, "handed in") ? "score"
                                                                                   : NULL;
    return !missing || table_refuse(row, error,
                                    table_has_column(row, missing) ? "the %s is empty"
                                                                   : "there is no \"%s\" column",
                                    missing);
}

static bool check_time(const cJSON *row, const Course *course, const CourseTask *task,
                       GError **error)
{
    const char *text = json_string(row, "handed in", NULL);
    if (!text)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDateTime) time = deadline_parse(text, course->zone, &cause);
    if (!time)
        return table_refuse(row, error, "%s", cause->message);
    if (!strchr(text, ':'))
        return table_refuse(row, error, "\"%s\" needs its time of day", text);
    return course_task_has_deadline(task) ||
           table_refuse(row, error, "%s has no deadline to compare that time with",
                        task->task->name);
}

static bool apply_override(const cJSON *row, const GPtrArray *task_names, Intake *intake,
                           Students *students, GError **error)
{
    const char *name = check_cells(row, error) ? read_task(row, task_names, error) : NULL;
    if (!name)
        return false;
    const CourseTask *task = course_task_named(intake->tasks, name);
    if (!task) {
        note_if_waiting(row, name, intake, students);
        keep_unapplied(row, name, intake, students);
        return true;
    }
    double score = 0;
    if ((json_get(row, "score") && !read_score(row, task, &score, error)) ||
        !check_time(row, intake->course, task, error))
        return false;
    g_autoptr(GError) cause = NULL;
    cJSON *student;
    const char *who = json_string(row, "student", "");
    if (!find(students, who, !intake->options->pull_requests, &student, &cause))
        return table_refuse(row, error, "%s", cause->message);
    if (!student) {
        keep_unapplied(row, name, intake, students);
        return true;
    }
    cJSON *grade = student_open_grade(student, name);
    if ((json_get(row, "score") && json_get(grade, "override")) ||
        (json_get(row, "handed in") && json_get(grade, "handed_in")))
        return table_refuse(row, error, "%s already has an override for %s", who, name);
    if (json_get(row, "handed in"))
        json_set_copy(grade, "handed_in", json_get(row, "handed in"));
    if (json_get(row, "score")) {
        cJSON *override = json_set(grade, "override", cJSON_CreateObject());
        json_set_number(override, "score", score);
        json_set_string(override, "reason", json_string(row, "reason", NULL));
    }
    return true;
}

bool terms_apply_overrides(const char *path, const GPtrArray *task_names, Intake *intake,
                           Students *students, GError **error)
{
    g_autoptr(cJSON) rows = table_load(path, OVERRIDE_COLUMNS, error);
    JSON_FOREACH (row, rows)
        if (!apply_override(row, task_names, intake, students, error)) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    return rows != NULL;
}
