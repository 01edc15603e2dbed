#include "batch/index.h"

#include "base/file.h"
#include "batch/settings.h"

cJSON *index_task(const cJSON *index, const char *name)
{
    JSON_FOREACH (task, json_get(index, "tasks"))
        if (json_string_is(task, "name", name))
            return (cJSON *)task;
    return NULL;
}

const cJSON *index_dropped_task(const cJSON *index, const char *name)
{
    JSON_FOREACH (task, json_get(index, "dropped"))
        if (json_string_is(task, "name", name))
            return task;
    return NULL;
}

static bool has_results(const Batch *batch, const char *task)
{
    g_autofree char *path = g_build_filename(ledger_folder(batch->ledger), "results", task, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

static FolderTask earlier_task(const cJSON *index, const char *name)
{
    const cJSON *entry = index_task(index, name), *dropped = index_dropped_task(index, name);
    if (json_flag(entry, "is_ungraded"))
        entry = NULL;
    return (FolderTask){
        .name = name,
        .points = json_number(entry ?: dropped, "points", 0),
        .earlier = entry ?: dropped,
        .earlier_students = json_get(entry ? index : dropped, "students"),
    };
}

/* One that the course does not list. Only being taken out of the same file drops it: a folder may
 * also gather tasks that each have a course file of their own, or none. */
static void add_unlisted(Batch *batch, const cJSON *entry, bool is_same_course)
{
    const cJSON *index = batch->intake->earlier;
    FolderTask task = earlier_task(index, json_string(entry, "name", ""));
    if (!task.earlier || course_task_named(batch->course->tasks, task.name) ||
        !has_results(batch, task.name))
        return;
    const char *course = json_string(entry, "course", json_get(index, "course") ? "other" : "none");
    const bool was_dropped = entry == index_dropped_task(index, task.name);
    task.state = was_dropped || (is_same_course && g_str_equal(course, "this")) ? TASK_DROPPED
                                                                                : TASK_CARRIED;
    task.keeps_terms = !g_str_equal(course, "none");
    g_array_append_val(batch->tasks, task);
    if (task.state == TASK_DROPPED && !was_dropped)
        intake_notice(batch->intake,
                      "%s has left the gradebook, as the course no longer lists it. Its grades "
                      "come back if it is listed again.",
                      task.name);
    else if (task.state == TASK_CARRIED && (task.keeps_terms || batch->course_path))
        intake_notice(batch->intake,
                      "%s keeps its points and deadlines, as this run has no course file that "
                      "lists it. To leave it out, delete results/%s.",
                      task.name, task.name);
}

void index_list_tasks(Batch *batch, bool is_same_course)
{
    const cJSON *index = batch->intake->earlier;
    JSON_FOREACH (entry, json_get(index, "tasks"))
        add_unlisted(batch, entry, is_same_course);
    JSON_FOREACH (entry, json_get(index, "dropped"))
        add_unlisted(batch, entry, is_same_course);
    for (guint i = 0; i < batch->course->tasks->len; i++) {
        const CourseTask *listed = batch->course->tasks->pdata[i];
        FolderTask task = earlier_task(index, listed->task->name);
        task.course_task = listed;
        task.points = listed->points;
        task.state = course_task_named(batch->intake->tasks, task.name) ? TASK_GRADED
                     : task.earlier                                     ? TASK_CARRIED
                                                                        : TASK_UNGRADED;
        g_array_append_val(batch->tasks, task);
    }
}

static cJSON *describe_graded(const Batch *batch, const FolderTask *graded)
{
    const Intake *intake = batch->intake;
    const CourseTask *task = graded->course_task;
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "name", task->task->name);
    json_set_string(json, "source", batch->source_hash);
    json_set_copy(json, "has_answers", json_get(intake->has_answers, task->task->name));
    /* A latecomer's folder says nothing about the groups in the earlier export. */
    if (intake->hides_teammates || (json_flag(graded->earlier, "hides_teammates") &&
                                    !json_string_is(graded->earlier, "source", batch->source_hash)))
        json_set_flag(json, "hides_teammates", true);
    json_set_flag(json, "is_partial",
                  intake->options->pull_requests &&
                      (!graded->earlier || json_flag(graded->earlier, "is_partial")));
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
    const Submission *on_branch = g_hash_table_lookup(intake->starters, task);
    for (guint i = 0; on_branch && i < on_branch->files->len; i++)
        cJSON_AddItemToArray(starters,
                             ledger_encode(((SourceFile *)on_branch->files->pdata[i])->bytes));
    return json;
}

static bool has_overrides(const Students *students, const char *task)
{
    for (guint i = 0; i < students_count(students); i++)
        if (json_get(student_grade(students_at(students, i), task), "override"))
            return true;
    return false;
}

static cJSON *describe_task(const Batch *batch, const FolderTask *task)
{
    cJSON *json = task->state == TASK_GRADED ? describe_graded(batch, task)
                  : task->earlier            ? cJSON_Duplicate(task->earlier, true)
                                             : cJSON_CreateObject();
    cJSON_DeleteItemFromObjectCaseSensitive(json, "students");
    json_set_string(json, "name", task->name);
    json_set_flag(json, "is_ungraded", task->state == TASK_UNGRADED);
    const CourseTask *listed = task->course_task;
    json_set_string(json, "course",
                    listed && batch->course_path ? "this"
                    : task->keeps_terms          ? "other"
                                                 : "none");
    if (listed) {
        json_set_string(json, "title", listed->title);
        json_set_number(json, "points", listed->points);
        json_set_string(json, "attempt", listed->counts_latest ? "latest" : "best");
    }
    return json;
}

/* It takes its students along, since some of them may have no other task. */
static cJSON *describe_dropped(const FolderTask *task)
{
    cJSON *json = cJSON_Duplicate(task->earlier, true);
    cJSON *students = json_set(json, "students", cJSON_CreateArray());
    JSON_FOREACH (student, task->earlier_students)
        if (student_grade(student, task->name))
            cJSON_AddItemToArray(students, cJSON_Duplicate(student, true));
    return json;
}

cJSON *index_new(const Batch *batch)
{
    const Intake *intake = batch->intake;
    cJSON *index = cJSON_CreateObject();
    json_set_number(index, "schema", 1);
    json_set_string(index, "title",
                    batch->course->name ?: intake->title ?: json_string(intake->earlier, "title", NULL));
    cJSON *tasks = json_set(index, "tasks", cJSON_CreateArray());
    cJSON *dropped = json_set(index, "dropped", cJSON_CreateArray());
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        if (task->state == TASK_DROPPED)
            cJSON_AddItemToArray(dropped, describe_dropped(task));
        else if (task->state != TASK_UNGRADED || has_overrides(batch->students, task->name))
            cJSON_AddItemToArray(tasks, describe_task(batch, task));
    }
    json_set(index, "students", students_as_json(batch->students));
    json_set_copy(index, "unapplied_overrides", intake->unapplied_overrides);
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *notices = json_set(index, "notices", cJSON_CreateArray());
    for (guint i = 0; i < intake->notices->len; i++)
        if (g_hash_table_add(said, intake->notices->pdata[i]))
            cJSON_AddItemToArray(notices, cJSON_CreateString(intake->notices->pdata[i]));
    settings_remember(index, batch->ledger, batch->course_path, batch->roster_path);
    json_set_flag(index, "roster_was_source", batch->roster_was_source);
    cJSON *overrides = json_set(index, "overrides", cJSON_CreateArray());
    for (guint i = 0; i < batch->override_paths->len; i++)
        cJSON_AddItemToArray(overrides, cJSON_CreateString(batch->override_paths->pdata[i]));
    json_set_flag(index, "asked_github",
                  intake->has_authors || json_flag(intake->earlier, "asked_github"));
    json_set_number(index, "unplaced", intake->unplaced);
    return index;
}

static void recover_task(Ledger *ledger, const char *task, cJSON *tasks, cJSON *students)
{
    g_autoptr(GPtrArray) ids = ledger_list(ledger, task);
    cJSON *entry = NULL;
    for (guint i = 0; i < ids->len; i++) {
        const LedgerAttempt *attempt = ledger_attempt(ledger, task, ids->pdata[i], NULL);
        if (!attempt || !json_get(attempt->result, "student"))
            continue;
        entry = entry ?: json_append_object(tasks);
        json_set_string(entry, "name", task);
        json_set_copy(entry, "points", json_get(attempt->result, "max_score"));
        json_set_string(entry, "course", "other");
        /* The run that saved these may have been stopped before it came to the others. */
        json_set_flag(entry, "is_partial", true);
        cJSON *student = cJSON_Duplicate(json_get(attempt->result, "student"), true);
        cJSON_AddItemToArray(students, student);
        cJSON *grade = student_open_grade(student, task);
        json_set(grade, "attempts", cJSON_CreateStringArray((const char **)&ids->pdata[i], 1));
        if (json_flag(attempt->result, "overridden"))
            json_set_copy(json_set(grade, "override", cJSON_CreateObject()), "score",
                          json_get(attempt->result, "score"));
    }
}

cJSON *index_from_results(Ledger *ledger)
{
    g_autoptr(cJSON) index = cJSON_CreateObject();
    cJSON *tasks = json_set(index, "tasks", cJSON_CreateArray());
    cJSON *students = json_set(index, "students", cJSON_CreateArray());
    g_autofree char *results = g_build_filename(ledger_folder(ledger), "results", NULL);
    g_autoptr(GPtrArray) names = file_list(results);
    for (guint i = 0; i < names->len; i++)
        recover_task(ledger, names->pdata[i], tasks, students);
    return json_first(tasks) ? g_steal_pointer(&index) : NULL;
}
