#include "batch/index.h"

#include "base/file.h"
#include "source/pulls.h"

cJSON *index_task(const cJSON *index, const char *name)
{
    JSON_FOREACH (task, json_get(index, "tasks"))
        if (json_string_is(task, "name", name))
            return (cJSON *)task;
    return NULL;
}

static bool has_all_results(Ledger *ledger, const char *task, GError **error)
{
    JSON_FOREACH (student, json_get(ledger_index(ledger), "students"))
        JSON_FOREACH (id, student_attempts(student, task))
            if (!ledger_attempt(ledger, task, cJSON_GetStringValue(id) ?: "", error))
                return false;
    return true;
}

static bool is_replaced(const Intake *intake, const char *id)
{
    guint64 number = 0;
    return g_str_has_prefix(id, "pr-") &&
           g_ascii_string_to_unsigned(id + 3, 10, 1, G_MAXINT, &number, NULL) &&
           pulls_is_among(intake->options->pull_requests, (int)number);
}

static void carry_grade(const Intake *intake, Students *students, const cJSON *earlier,
                        const char *task)
{
    const bool is_regraded = course_task_named(intake->tasks, task) != NULL;
    const char *alias = json_string(earlier, "id", NULL);
    /* Groups come afresh from the roster and the course file. */
    g_autoptr(cJSON) person = cJSON_Duplicate(earlier, true);
    cJSON_DeleteItemFromObjectCaseSensitive(person, "group");
    JSON_FOREACH (id, student_attempts(earlier, task))
        if (cJSON_IsString(id) && !(is_regraded && is_replaced(intake, id->valuestring)))
            students_add_attempt(students, students_admit(students, person, alias, task), task,
                                 id->valuestring);
    if (!is_regraded && student_has_overrides(earlier, task))
        student_copy_overrides(students_admit(students, person, alias, task), earlier, task);
}

cJSON *index_carry_over(Ledger *ledger, Intake *intake, Students *students)
{
    cJSON *carried = cJSON_CreateArray();
    JSON_FOREACH (task, json_get(ledger_index(ledger), "tasks")) {
        const char *name = json_string(task, "name", "");
        const bool is_regraded = course_task_named(intake->tasks, name) != NULL;
        g_autoptr(GError) error = NULL;
        if (is_regraded && !intake->options->pull_requests)
            continue;
        if (!has_all_results(ledger, name, &error)) {
            intake_notice(intake, "The earlier grades for %s are left out: %s.", name,
                          error->message);
            continue;
        }
        JSON_FOREACH (student, json_get(ledger_index(ledger), "students"))
            carry_grade(intake, students, student, name);
        if (!is_regraded)
            cJSON_AddItemToArray(carried, cJSON_Duplicate(task, true));
    }
    return carried;
}

static cJSON *describe_task(const Intake *intake, const CourseTask *task)
{
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "name", task->task->name);
    json_set_string(json, "title", task->title);
    json_set_number(json, "points", task->points);
    json_set_string(json, "attempt", task->counts_latest ? "latest" : "best");
    json_set_copy(json, "has_answers", json_get(intake->has_answers, task->task->name));
    const cJSON *earlier = index_task(intake->earlier, task->task->name);
    json_set_flag(json, "is_partial",
                  intake->options->pull_requests && (!earlier || json_flag(earlier, "is_partial")));
    cJSON *starters = json_set(json, "starters", cJSON_CreateArray());
    for (char **path = task->task->paths; *path; path++) {
        g_autoptr(GBytes) starter = task_starter(task->task, *path);
        if (starter)
            cJSON_AddItemToArray(starters, ledger_encode(starter));
    }
    /* The obvious answer says as little about copying as the starter does. */
    g_autofree char *plain_path = g_build_filename(task->task->reference_folder, "plain.cl", NULL);
    g_autoptr(GBytes) plain = file_read(plain_path, SOURCE_MAX_BYTES, NULL);
    if (plain)
        cJSON_AddItemToArray(starters, ledger_encode(plain));
    const GPtrArray *on_branch = g_hash_table_lookup(intake->starters, task);
    for (guint i = 0; on_branch && i < on_branch->len; i++)
        cJSON_AddItemToArray(starters, ledger_encode(on_branch->pdata[i]));
    return json;
}

/* Those that the course no longer lists, then the course's in its order. */
static cJSON *list_tasks(const Course *course, const Intake *intake, const cJSON *carried_tasks)
{
    cJSON *tasks = cJSON_CreateArray();
    JSON_FOREACH (carried, carried_tasks)
        if (!course_task_named(course->tasks, json_string(carried, "name", "")))
            cJSON_AddItemToArray(tasks, cJSON_Duplicate(carried, true));
    for (guint i = 0; i < course->tasks->len; i++) {
        const CourseTask *task = course->tasks->pdata[i];
        if (course_task_named(intake->tasks, task->task->name))
            cJSON_AddItemToArray(tasks, describe_task(intake, task));
        JSON_FOREACH (carried, carried_tasks)
            if (json_string_is(carried, "name", task->task->name))
                cJSON_AddItemToArray(tasks, cJSON_Duplicate(carried, true));
    }
    return tasks;
}

cJSON *index_new(const Course *course, const Intake *intake, const Students *students,
                 const cJSON *carried_tasks)
{
    cJSON *index = cJSON_CreateObject();
    json_set_number(index, "schema", 1);
    json_set_string(index, "title", course->name ? course->name : intake->title);
    json_set(index, "tasks", list_tasks(course, intake, carried_tasks));
    json_set(index, "students", students_as_json(students));
    json_set_copy(index, "unapplied_overrides", intake->unapplied_overrides);
    cJSON *notices = json_set(index, "notices", cJSON_CreateArray());
    for (guint i = 0; i < intake->notices->len; i++)
        cJSON_AddItemToArray(notices, cJSON_CreateString(intake->notices->pdata[i]));
    return index;
}
