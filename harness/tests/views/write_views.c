/* write-views CLASS.json FOLDER: writes the views of a class that a test made up (see
 * support/classes.py), and prints how many seconds that took. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "report/class_files.h"
#include "submission/unit.h"

/* Everything lives until the program ends. */
static GPtrArray *kept;

static void *keep(void *pointer)
{
    g_ptr_array_add(kept, pointer);
    return pointer;
}

static void *room_for(const cJSON *list, size_t item_size, size_t *count)
{
    *count = cJSON_GetArraySize(list);
    return keep(g_malloc0_n(*count + 1, item_size));
}

static ClassAttempt read_attempt(const cJSON *json)
{
    GPtrArray *files = keep(g_ptr_array_new());
    JSON_FOREACH (item, json_get(json, "files")) {
        SourceFile *file = g_new(SourceFile, 1);
        *file = (SourceFile){item->string, text_from_base64(item->valuestring)};
        g_ptr_array_add(files, file);
    }
    return (ClassAttempt){
        .result = json_get(json, "result"),
        .files = files,
        .url = json_string(json, "url", NULL),
        .time = json_string(json, "time", NULL),
        .days_late = json_number(json, "days_late", 0),
        .lateness_unknown = json_flag(json, "lateness_unknown"),
        .penalty = json_number(json, "penalty", 0),
    };
}

static ClassGrade read_grade(const cJSON *json)
{
    ClassGrade grade = {
        .counted = json_number(json, "counted", 0),
        .score = json_number(json, "score", NAN),
        .overridden = json_get(json, "override"),
        .override_reason = json_string(json, "override", NULL),
        .handed_in = json_string(json, "handed_in", NULL),
    };
    const cJSON *list = json_get(json, "attempts");
    ClassAttempt *attempt = room_for(list, sizeof *attempt, &grade.attempt_count);
    grade.attempts = attempt;
    JSON_FOREACH (item, list)
        *attempt++ = read_attempt(item);
    return grade;
}

static ClassStudent read_student(const cJSON *json)
{
    size_t count = 0;
    ClassGrade *grade = room_for(json_get(json, "grades"), sizeof *grade, &count);
    const ClassStudent student = {
        .person.id = json_string(json, "id", NULL),
        .person.name = json_string(json, "name", NULL),
        .person.group = json_string(json, "group", NULL),
        .person.email = json_string(json, "email", NULL),
        .person.login = json_string(json, "login", NULL),
        .person.lms_id = json_string(json, "lms_id", NULL),
        .person.sis_id = json_string(json, "sis_id", NULL),
        .grades = grade,
    };
    JSON_FOREACH (item, json_get(json, "grades"))
        *grade++ = read_grade(item);
    return student;
}

static ClassTask read_task(const cJSON *json)
{
    GPtrArray *starters = keep(g_ptr_array_new());
    JSON_FOREACH (item, json_get(json, "starters"))
        g_ptr_array_add(starters, text_from_base64(item->valuestring));
    return (ClassTask){
        .name = json_string(json, "name", NULL),
        .title = json_string(json, "title", NULL),
        .points = json_number(json, "points", 0),
        .starters = starters,
    };
}

static Class read_class(const cJSON *json)
{
    Class class = {.title = json_string(json, "title", NULL)};
    ClassTask *task = room_for(json_get(json, "tasks"), sizeof *task, &class.task_count);
    class.tasks = task;
    JSON_FOREACH (item, json_get(json, "tasks"))
        *task++ = read_task(item);
    const cJSON *students = json_get(json, "students");
    ClassStudent *student = room_for(students, sizeof *student, &class.student_count);
    class.students = student;
    JSON_FOREACH (item, students)
        *student++ = read_student(item);
    class.notices = keep(g_ptr_array_new());
    JSON_FOREACH (item, json_get(json, "notices"))
        g_ptr_array_add(class.notices, item->valuestring);
    return class;
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    kept = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) json = json_load(argv[1], G_MAXINT, &error);
    g_assert_no_error(error);
    Class class = read_class(json);
    const gint64 start = g_get_monotonic_time();
    if (!class_write_files(&class, argv[2], &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    printf("%f\n", (g_get_monotonic_time() - start) / 1e6);
    return 0;
}
