/* write-views CLASS.json FOLDER: writes the views of a class that a test made up (see
 * support/classes.py), and prints how many seconds that took. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/class.h"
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

static GBytes *bytes_of(const cJSON *base64)
{
    gsize size = 0;
    guchar *data = g_base64_decode(base64->valuestring, &size);
    return g_bytes_new_take(data, size);
}

static ClassAttempt read_attempt(const cJSON *json)
{
    GPtrArray *files = keep(g_ptr_array_new());
    JSON_FOREACH (item, json_get(json, "files")) {
        SourceFile *file = g_new(SourceFile, 1);
        *file = (SourceFile){item->string, bytes_of(item)};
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
        .id = json_string(json, "id", NULL),
        .name = json_string(json, "name", NULL),
        .group = json_string(json, "group", NULL),
        .email = json_string(json, "email", NULL),
        .login = json_string(json, "login", NULL),
        .lms_id = json_string(json, "lms_id", NULL),
        .sis_id = json_string(json, "sis_id", NULL),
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
        g_ptr_array_add(starters, bytes_of(item));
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
    size_t count = 0;
    const char **notice = room_for(json_get(json, "notices"), sizeof *notice, &count);
    class.notices = notice;
    JSON_FOREACH (item, json_get(json, "notices"))
        *notice++ = item->valuestring;
    return class;
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    kept = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) json = json_load(argv[1], G_MAXINT, &error);
    g_assert_no_error(error);
    const Class class = read_class(json);
    const gint64 start = g_get_monotonic_time();
    if (!class_write_views(&class, argv[2], NULL, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    printf("%f\n", (g_get_monotonic_time() - start) / 1e6);
    return 0;
}
