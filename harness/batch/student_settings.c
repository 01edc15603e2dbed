#include "batch/student_settings.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/settings.h"
#include "course/overrides.h"
#include "course/table.h"

/* Sets *student to NULL for somebody unknown, which is a fault only when everybody must be known.
 */
static bool find(const Batch *batch, const char *text, bool must_exist, Student **student,
                 GError **error)
{
    g_autoptr(GError) cause = NULL;
    *student = students_find(batch->students, text, &cause);
    return *student ||
           (error_is(cause, ERROR_MISSING) && (!must_exist || batch->options->pull_requests)) ||
           error_set(error, ERROR_USAGE, "%s", cause->message);
}

/* Without a roster, a student is unknown until the first submission. */
static bool apply_groups(Batch *batch, GError **error)
{
    JSON_FOREACH (group, batch->course->groups)
        JSON_FOREACH (member, group) {
            Student *student;
            if (!find(batch, member->valuestring, batch->roster, &student, error))
                return false;
            const char *earlier = student ? student->person.group : NULL;
            if (earlier && !text_equal_folded(earlier, group->string))
                return error_set(error, ERROR_USAGE, "%s is in both %s and %s", member->valuestring,
                                 earlier, group->string);
            if (student)
                student->person.group = text_intern(group->string);
        }
    return true;
}

static bool group_exists(const Batch *batch, const char *name)
{
    JSON_FOREACH (group, batch->course->groups)
        if (text_equal_folded(group->string, name))
            return true;
    FOR_EACH (const Person, person, batch->roster)
        if (text_equal_folded(person->group ?: "", name))
            return true;
    return false;
}

static bool apply_deadlines(Batch *batch, const FolderTask *task, GError **error)
{
    JSON_FOREACH (deadline, json_get(task->course_task->json, "group_deadlines"))
        if (!group_exists(batch, deadline->string))
            return error_set(
                error, ERROR_USAGE,
                "group_deadlines: neither the roster nor \"groups\" has a group \"%s\"",
                deadline->string);
    JSON_FOREACH (extension, json_get(task->course_task->json, "extensions")) {
        Student *student;
        if (!find(batch, extension->string, batch->roster, &student, error))
            return error_prefix(error, "extensions: ");
        if (student && student_grade(student, task->name)->extension)
            return error_set(error, ERROR_USAGE, "extensions: %s has two", extension->string);
        if (student)
            student_open_grade(student, task->name)->extension = cJSON_Duplicate(extension, false);
        else if (!batch->options->pull_requests)
            batch_notice_item(batch, "Extensions that match nobody who has handed anything in",
                              "%s", extension->string);
    }
    return true;
}

static bool apply_course(Batch *batch, GError **error)
{
    if (!apply_groups(batch, error))
        return error_prefix(error, "%s: groups: ", batch->index->course);
    FOR_EACH (const FolderTask, task, batch->index->tasks)
        if (task->course_task && task->state != TASK_UNGRADED &&
            !apply_deadlines(batch, task, error))
            return error_prefix(error, "%s: %s: ", batch->index->course, task->name);
    return true;
}

/* A row may leave its task out while the gradebook can have only one. */
static const FolderTask *task_of(const Batch *batch, const Override *override, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const FolderTask *last = NULL;
    int count = 0;
    FOR_EACH (const FolderTask, task, batch->index->tasks) {
        if (override->task && text_equal_folded(task->name, override->task))
            return task;
        if (task->state == TASK_DROPPED)
            continue;
        g_string_append_printf(known, "%s%s", count++ ? ", " : "", task->name);
        last = task;
    }
    if (!override->task && count == 1)
        return last;
    table_refuse(override->row, error, "the task must be one of %s, not \"%s\"", known->str,
                 override->task ?: "");
    return NULL;
}

static bool check_against_task(const Override *override, const FolderTask *task, GError **error)
{
    /* Room for a bonus, but not for 45 in place of 4.5. */
    if (override->score > 2 * task->points)
        return table_refuse(override->row, error, "%s is more than twice the %g points of %s",
                            table_cell(override->row, "score"), task->points, task->name);
    return !override->handed_in || folder_task_lacks_course(task) ||
           (task->course_task && course_task_has_deadline(task->course_task)) ||
           table_refuse(override->row, error, "%s has no deadline to compare that time with",
                        task->name);
}

static void note_unused(Batch *batch, const Override *override, const FolderTask *task,
                        const char *reason)
{
    batch_notice_item(batch, "Overrides that do not apply", "%s in %s (%s)", override->student,
                      task->name, reason);
}

/* The overrides.csv that the report offers replaces this one, so it needs these rows too. */
static bool keep_unapplied(Batch *batch, const Override *override, const FolderTask *task)
{
    const char *who = override->student;
    const Student *student = students_find(batch->students, who, NULL);
    cJSON *row = cJSON_Duplicate(override->row, true);
    json_set_string(row, "student", student ? student->person.id : who + (*who == '@'));
    json_set_string(row, "task", task->name);
    return cJSON_AddItemToArray(batch->index->unapplied_overrides, row);
}

static bool apply_override(Batch *batch, const Override *override, GError **error)
{
    const FolderTask *task = task_of(batch, override, error);
    if (task && task->state == TASK_DROPPED) {
        note_unused(batch, override, task, "not in the course");
        return keep_unapplied(batch, override, task);
    }
    if (!task || !check_against_task(override, task, error))
        return false;
    /* Until all of a task's work has been read, its students may be unknown. */
    const bool is_read = task->state != TASK_UNGRADED && !task->is_partial;
    g_autoptr(GError) cause = NULL;
    Student *student;
    if (!find(batch, override->student, is_read, &student, &cause))
        return table_refuse(override->row, error, "%s", cause->message);
    if (!student && !batch->options->pull_requests)
        note_unused(batch, override, task, "no such student yet");
    const Grade given = {.task = task->name,
                         .is_overridden = !isnan(override->score),
                         .score = isnan(override->score) ? 0 : override->score,
                         .reason = isnan(override->score) ? NULL : override->reason,
                         .handed_in = override->handed_in};
    /* A time alone gives a task no place in the gradebook. */
    if (!student || (task->state == TASK_UNGRADED && !given.is_overridden))
        return keep_unapplied(batch, override, task);
    if (given.handed_in && !task->course_task)
        note_unused(batch, override, task, "a time needs its course file");
    const Grade *grade = student_grade(student, task->name);
    if ((given.is_overridden && grade->is_overridden) || (given.handed_in && grade->handed_in))
        return table_refuse(override->row, error, "%s already has an override for %s",
                            override->student, task->name);
    student_copy_overrides(student, &given);
    return true;
}

static bool apply_file(Batch *batch, const char *path, GError **error)
{
    if (!settings_check_not_output(path, batch->options->out, error))
        return false;
    g_autoptr(cJSON) rows = overrides_load(path, batch->course->zone, error);
    JSON_FOREACH (row, rows) {
        const Override override = override_of_row(row);
        if (!apply_override(batch, &override, error))
            return error_prefix(error, "%s: ", path);
    }
    return rows != NULL;
}

/* The course's file, by default overrides.csv beside it, and the results folder's. */
static bool apply_files(Batch *batch, GError **error)
{
    GPtrArray *paths = batch->index->overrides;
    g_autoptr(GPtrArray) misnamed = g_ptr_array_new();
    const char *course = batch->index->course, *named = batch->course->overrides;
    const char *real = named ? file_real(named) : NULL;
    if (named && !real)
        return error_set(error, ERROR_USAGE, "%s: overrides: %s does not exist", course, named);
    if (named)
        g_ptr_array_add(paths, (char *)real);
    else if (course)
        overrides_find(file_folder(course), paths, misnamed);
    overrides_find(batch->options->out, paths, misnamed);
    /* People also leave the file where they run the command. */
    const char *here = course ? NULL : file_real("overrides.csv");
    if (here && !text_list_has(paths, here))
        text_list_add(misnamed, here);
    FOR_EACH (const char, path, misnamed)
        batch_notice_item(
            batch,
            "Not read, as overrides are in overrides.csv beside the course file or the "
            "gradebook",
            "%s", path);
    FOR_EACH (const char, path, paths)
        if (!apply_file(batch, path, error))
            return false;
    return true;
}

void student_settings_keep(Batch *batch, const FolderTask *task, const GPtrArray *others)
{
    if (!batch->lacks_settings && !folder_task_lacks_course(task))
        return;
    FOR_EACH (const Student, other, others) {
        const Grade *grade = student_grade(other, task->name);
        Student *student = grade_has_overrides(grade)
                               ? students_find(batch->students, other->person.id, NULL)
                               : NULL;
        if (student)
            student_copy_overrides(student, grade);
    }
}

bool student_settings_apply(Batch *batch, GError **error)
{
    if (!batch->lacks_settings && (!apply_course(batch, error) || !apply_files(batch, error)))
        return false;
    FOR_EACH (const FolderTask, task, batch->index->tasks)
        if (task->state == TASK_CARRIED)
            student_settings_keep(batch, task, task->earlier->students);
    return true;
}
