#include "batch/terms.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "batch/settings.h"
#include "course/deadline.h"
#include "course/table.h"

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

static bool apply_course(Batch *batch, GError **error)
{
    if (!apply_groups(batch->course, batch->intake, batch->students, error)) {
        g_prefix_error(error, "groups: ");
        return false;
    }
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        if (task->course_task && task->state != TASK_UNGRADED &&
            !apply_task(batch->course, task->course_task, batch->intake, batch->students, error)) {
            g_prefix_error(error, "%s: ", task->name);
            return false;
        }
    }
    return true;
}

static const TableColumn OVERRIDE_COLUMNS[] = {
    {"student", "|student|id|login|username|submission|студент|", TABLE_TEXT},
    {"task", "|task|assignment|задача|задание|", TABLE_TEXT},
    {"score", "|score|points|grade|балл|баллы|оценка|", TABLE_NUMBER},
    /* Not read, but a number here is not the fraction of a score before it. */
    {"out of", "|outof|max|maximum|maxscore|maxpoints|maxgrade|pointspossible|из|максимум|",
     TABLE_NUMBER},
    {"handed in", "|handedin|сдано|", TABLE_TEXT},
    {"reason", "|reason|comment|note|причина|комментарий|", TABLE_TEXT},
    {NULL, NULL, TABLE_TEXT},
};

static bool read_score(const cJSON *row, const FolderTask *task, double *score, GError **error)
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
                        task->points, task->name);
}

/* The one that the row means. A row may leave it out while the gradebook can have only one. */
static const FolderTask *read_task(const cJSON *row, const GArray *tasks, GError **error)
{
    const char *name = json_string(row, "task", NULL);
    g_autoptr(GString) known = g_string_new(NULL);
    const FolderTask *last = NULL;
    int count = 0;
    for (guint i = 0; i < tasks->len; i++) {
        const FolderTask *task = &g_array_index(tasks, FolderTask, i);
        if (name && text_equal_folded(task->name, name))
            return task;
        if (task->state == TASK_DROPPED)
            continue;
        g_string_append_printf(known, "%s%s", count++ ? ", " : "", task->name);
        last = task;
    }
    if (!name && count == 1)
        return last;
    table_refuse(row, error, "the task must be one of %s, not \"%s\"", known->str, name ?: "");
    return NULL;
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

static bool check_time(const cJSON *row, const Course *course, const FolderTask *task,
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
    return (task->course_task ? course_task_has_deadline(task->course_task) : task->keeps_terms) ||
           table_refuse(row, error, "%s has no deadline to compare that time with", task->name);
}

/* Until all of a task's work has been read, its students may be unknown. */
static bool must_know_student(const Batch *batch, const FolderTask *task)
{
    if (task->state == TASK_GRADED)
        return !batch->options->pull_requests;
    return task->state == TASK_CARRIED && !batch->options->pull_requests &&
           !json_flag(task->earlier, "is_partial");
}

/* The overrides.csv that the report offers replaces this one, so it needs these rows too. */
static void keep_unapplied(const cJSON *row, const char *task, Batch *batch)
{
    const char *who = json_string(row, "student", "");
    cJSON *kept = cJSON_Duplicate(row, true);
    json_set_string(
        kept, "student",
        json_string(students_find(batch->students, who, NULL), "id", who + (*who == '@')));
    json_set_string(kept, "task", task);
    cJSON_AddItemToArray(batch->intake->unapplied_overrides, kept);
}

static bool apply_override(const cJSON *row, Batch *batch, GPtrArray *unused, GError **error)
{
    const FolderTask *task = check_cells(row, error) ? read_task(row, batch->tasks, error) : NULL;
    if (!task)
        return false;
    const char *name = task->name, *who = json_string(row, "student", "");
    if (task->state == TASK_DROPPED) {
        g_ptr_array_add(unused, g_strdup_printf("%s in %s (not in the course)", who, name));
        keep_unapplied(row, name, batch);
        return true;
    }
    double score = 0;
    if ((json_get(row, "score") && !read_score(row, task, &score, error)) ||
        !check_time(row, batch->course, task, error))
        return false;
    g_autoptr(GError) cause = NULL;
    cJSON *student;
    if (!find(batch->students, who, must_know_student(batch, task), &student, &cause))
        return table_refuse(row, error, "%s", cause->message);
    if (!student) {
        if (!batch->options->pull_requests)
            g_ptr_array_add(unused, g_strdup_printf("%s in %s (no such student yet)", who, name));
        keep_unapplied(row, name, batch);
        return true;
    }
    /* A time alone gives a task no place in the gradebook. */
    if (task->state == TASK_UNGRADED && !json_get(row, "score")) {
        keep_unapplied(row, name, batch);
        return true;
    }
    if (json_get(row, "handed in") && !task->course_task)
        g_ptr_array_add(unused,
                        g_strdup_printf("%s in %s (a time needs its course file)", who, name));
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

static bool apply_file(const char *path, Batch *batch, GPtrArray *unused, GError **error)
{
    if (!settings_check_not_output(path, batch->options->out, error))
        return false;
    g_autoptr(cJSON) rows = table_load(path, OVERRIDE_COLUMNS, error);
    JSON_FOREACH (row, rows)
        if (!apply_override(row, batch, unused, error)) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    return rows != NULL;
}

/* The course's file, by default overrides.csv beside it, and the results folder's. */
static bool find_files(Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) misnamed = g_ptr_array_new_with_free_func(g_free);
    const char *named = batch->course->overrides;
    g_autofree char *beside_course =
        batch->course_path ? g_path_get_dirname(batch->course_path) : NULL;
    if (named) {
        char *real = realpath(named, NULL);
        if (!real)
            return error_set(error, ERROR_USAGE, "%s: overrides: %s does not exist",
                             batch->course_path, named);
        g_ptr_array_add(batch->override_paths, real);
    } else if (beside_course) {
        settings_find_overrides(beside_course, batch->override_paths, misnamed);
    }
    settings_find_overrides(batch->options->out, batch->override_paths, misnamed);
    /* People also leave the file where they run the command. */
    g_autofree char *here = realpath("overrides.csv", NULL);
    if (here && !batch->course_path &&
        !g_ptr_array_find_with_equal_func(batch->override_paths, here, g_str_equal, NULL))
        g_ptr_array_add(misnamed, g_steal_pointer(&here));
    intake_notice_list(batch->intake,
                       "Not read, as overrides are in overrides.csv beside the course file or the "
                       "gradebook",
                       misnamed);
    return true;
}

/* Their file went with a course file that this run does not read. */
static void keep_earlier_overrides(Batch *batch, const FolderTask *task)
{
    JSON_FOREACH (earlier, task->earlier_students) {
        cJSON *student = student_has_overrides(earlier, task->name)
                             ? students_find(batch->students, json_string(earlier, "id", ""), NULL)
                             : NULL;
        if (student)
            student_copy_overrides(student, earlier, task->name);
    }
}

bool terms_apply(Batch *batch, GError **error)
{
    if (!apply_course(batch, error)) {
        g_prefix_error(error, "%s: ", batch->course_path);
        return false;
    }
    if (!find_files(batch, error))
        return false;
    g_autoptr(GPtrArray) unused = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < batch->override_paths->len; i++)
        if (!apply_file(batch->override_paths->pdata[i], batch, unused, error))
            return false;
    intake_notice_list(batch->intake, "Overrides that do not apply", unused);
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        if (task->keeps_terms && task->state == TASK_CARRIED)
            keep_earlier_overrides(batch, task);
    }
    return true;
}
