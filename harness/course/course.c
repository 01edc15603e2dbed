#include "course/course.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "course/deadline.h"

enum {
    COURSE_MAX_BYTES = 1 << 20,
    MAX_POINTS = 1000000,
    MAX_EXTENSION_DAYS = 3650
};

/* A task's own value wins over the course's. */
#define POLICY_FIELDS                                                                              \
    {"attempt", cJSON_String, false}, {"on_time_by", cJSON_String, false},                         \
        {"late_penalty", cJSON_Object, false}, {"fixes", cJSON_String | JSON_BOOLEAN, false},      \
    {                                                                                              \
        0                                                                                          \
    }

static const JsonField COURSE_FIELDS[] = {
    {"name", cJSON_String, false},      {"language", cJSON_String, false},
    {"timezone", cJSON_String, false},  {"roster", cJSON_String, false},
    {"overrides", cJSON_String, false}, {"groups", cJSON_Object, false},
    {"tasks", cJSON_Array, true},       POLICY_FIELDS,
};

static const JsonField TASK_FIELDS[] = {
    {"task", cJSON_String, false},
    {"name", cJSON_String, false},
    {"manual", cJSON_True | cJSON_False, false},
    {"title", cJSON_String, false},
    {"branch", cJSON_String | cJSON_NULL, false},
    {"repositories", cJSON_String, false},
    {"paths", cJSON_Array, false},
    {"points", cJSON_Number, false},
    {"deadline", cJSON_String | cJSON_NULL, false},
    {"group_deadlines", cJSON_Object, false},
    {"extensions", cJSON_Object, false},
    POLICY_FIELDS,
};

static const JsonField PENALTY_FIELDS[] = {
    {"points", cJSON_Number, false},
    {"points_per_day", cJSON_Number, false},
    {"percent", cJSON_Number, false},
    {"percent_per_day", cJSON_Number, false},
    {"max_points", cJSON_Number, false},
    {"max_percent", cJSON_Number, false},
    {NULL, 0, false},
};

static bool read_choice(const cJSON *object, const char *key, const char *no, const char *yes,
                        bool *choice, GError **error)
{
    const char *value = json_string(object, key, *choice ? yes : no);
    *choice = g_ascii_strcasecmp(value, yes) == 0;
    return *choice || g_ascii_strcasecmp(value, no) == 0 ||
           error_set(error, ERROR_USAGE, "\"%s\" must be \"%s\" or \"%s\", not \"%s\"", key, no,
                     yes, value);
}

static bool read_penalty(const cJSON *json, CourseTask *task, GError **error)
{
    if (!json_check_fields(json, PENALTY_FIELDS, error))
        return error_prefix(error, "late_penalty: ");
    JSON_FOREACH (item, json)
        if (item->valuedouble < 0)
            return error_set(error, ERROR_USAGE,
                             "late_penalty: \"%s\" is what is taken off, so it has no minus sign",
                             item->string);
    const double percent = task->points / 100;
    task->penalty = (LatePenalty){
        .once = json_number(json, "points", 0) + json_number(json, "percent", 0) * percent,
        .per_day = json_number(json, "points_per_day", 0) +
                   json_number(json, "percent_per_day", 0) * percent,
        .at_most = fmin(json_number(json, "max_points", INFINITY),
                        json_number(json, "max_percent", INFINITY) * percent),
    };
    return true;
}

static bool read_fix_policy(const cJSON *value, CourseTask *task, GError **error)
{
    static const char *const names[] = {"on", "off", "after_deadline"};
    const char *name = cJSON_GetStringValue(value) ?: cJSON_IsTrue(value) ? "on" : "off";
    for (task->fixes = FIXES_ON; task->fixes < G_N_ELEMENTS(names); task->fixes++)
        if (g_ascii_strcasecmp(name, names[task->fixes]) == 0)
            return true;
    return error_set(error, ERROR_USAGE,
                     "\"fixes\" must be \"on\", \"off\" or \"after_deadline\", not \"%s\"", name);
}

static bool read_policy(const cJSON *json, CourseTask *task, GError **error)
{
    const cJSON *penalty = json_get(json, "late_penalty"), *fixes = json_get(json, "fixes");
    return read_choice(json, "attempt", "best", "latest", &task->counts_latest, error) &&
           read_choice(json, "on_time_by", "last_push", "opening", &task->on_time_by_opening,
                       error) &&
           (!fixes || read_fix_policy(fixes, task, error)) &&
           (!penalty || read_penalty(penalty, task, error));
}

static bool check_date(const Course *course, const cJSON *item, bool may_be_days, GError **error)
{
    if (!json_get(course->json, "timezone"))
        return error_set(error, ERROR_USAGE,
                         "a deadline needs the course's \"timezone\", such as \"Europe/Moscow\"");
    if (may_be_days && cJSON_IsNumber(item))
        return (item->valueint == item->valuedouble && item->valueint >= 0 &&
                item->valueint <= MAX_EXTENSION_DAYS) ||
               error_set(error, ERROR_USAGE,
                         "\"%s\" must be a date or a whole number of days, at most %d",
                         item->string, MAX_EXTENSION_DAYS);
    if (!cJSON_IsString(item))
        return error_set(error, ERROR_USAGE, "\"%s\" must be a date in quotes", item->string);
    g_autoptr(GDateTime) date = deadline_parse(item->valuestring, course->zone, error);
    return date || error_prefix(error, "%s: ", item->string);
}

static bool check_keys_differ(const cJSON *object, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    JSON_FOREACH (item, object)
        if (!g_hash_table_add(seen, (char *)text_fold(item->string)))
            return error_set(error, ERROR_USAGE, "%s: \"%s\" is given twice", object->string,
                             item->string);
    return true;
}

static bool check_dates(const Course *course, const cJSON *dates, bool may_be_days, GError **error)
{
    JSON_FOREACH (item, dates)
        if (!check_date(course, item, may_be_days, error))
            return error_prefix(error, "%s: ", dates->string);
    return check_keys_differ(dates, error);
}

static bool read_paths(CourseTask *task, GError **error)
{
    const cJSON *paths = json_get(task->json, "paths");
    task->paths = task->task ? g_strdupv(task->task->paths) : g_new0(char *, 1);
    if (paths && cJSON_GetArraySize(paths) != (int)g_strv_length(task->paths))
        return error_set(error, ERROR_USAGE, "\"paths\" must list %u, one for each kernel file",
                         g_strv_length(task->paths));
    char **path = task->paths;
    JSON_FOREACH (item, paths) {
        if (!cJSON_IsString(item) || !*item->valuestring)
            return error_set(error, ERROR_USAGE, "each of \"paths\" must be a path in quotes");
        g_autofree char *written = g_strdelimit(g_strdup(item->valuestring), "\\", '/');
        g_free(*path);
        *path++ = g_strdup(file_absolute(written, "/") + 1);
    }
    return true;
}

static void course_task_free(void *data)
{
    CourseTask *task = data;
    g_clear_pointer(&task->task, task_free);
    g_strfreev(task->paths);
    g_free(task);
}

const CourseTask *course_task_named(const GPtrArray *tasks, const char *name)
{
    FOR_EACH (const CourseTask, task, tasks)
        if (g_str_equal(task->name, name))
            return task;
    return NULL;
}

const CourseTask *course_task_twin(const GPtrArray *tasks, const CourseTask *task)
{
    FOR_EACH (const CourseTask, other, tasks)
        if (other != task && other->task && task->task &&
            g_str_equal(other->task->name, task->task->name) &&
            g_strv_equal((const char *const *)other->paths, (const char *const *)task->paths))
            return other;
    return NULL;
}

static bool read_definition(CourseTask *task, const char *folder, GError **error)
{
    const cJSON *json = task->json;
    const char *written = json_string(json, "task", NULL);
    if (json_flag(json, "manual"))
        return (!written && !json_get(json, "paths") && json_get(json, "name") &&
                json_get(json, "points")) ||
               error_set(error, ERROR_USAGE,
                         "a manual task needs \"name\" and \"points\", and has no \"task\" or "
                         "\"paths\"");
    if (!written)
        return error_set(
            error, ERROR_USAGE,
            "\"task\" is missing; a task that you score yourself has \"manual\": true");
    task->task =
        task_load(folder && strchr(written, '/') ? file_absolute(written, folder) : written, error);
    return task->task != NULL;
}

/* A name becomes a folder, and a heading beside the gradebook's own. */
static bool check_name(const char *name, GError **error)
{
    if (!g_utf8_validate(name, -1, NULL) ||
        !g_regex_match_simple("^[\\pL\\pN][\\pL\\pN._-]{0,49}\\z", name, 0, 0))
        return error_set(error, ERROR_USAGE,
                         "\"name\" must be a word of up to 50 letters, digits, \"-\", \"_\" and "
                         "\".\", not \"%s\"; \"title\" takes any text",
                         name);
    return !g_regex_match_simple("^(id|name|group|email|github|total)$", name, G_REGEX_CASELESS,
                                 0) ||
           error_set(error, ERROR_USAGE, "the gradebook has a column \"%s\" of its own", name);
}

/* No name is made up for a task that is set twice: it would change with the order of the list, and
 * take another task's grades and overrides. */
static bool read_names(const Course *course, CourseTask *task, GError **error)
{
    const char *name = json_string(task->json, "name", NULL);
    if (name && !check_name(name, error))
        return false;
    task->name = task->task ? name ?: task->task->name : name;
    task->title = json_string(task->json, "title", NULL);
    const char *title = task->title ?: task->name;
    FOR_EACH (const CourseTask, other, course->tasks) {
        if (other == task)
            continue;
        if (text_equal_folded(task->name, other->name))
            return error_set(error, ERROR_USAGE,
                             "%1$s is listed twice: give this one a \"name\" of its own, such as "
                             "\"name\": \"%1$s-2\"",
                             task->name);
        if (g_str_equal(title, other->title ?: other->name))
            return error_set(error, ERROR_USAGE,
                             "%s has the title \"%s\" too, so Canvas could not tell them apart",
                             other->name, title);
    }
    return true;
}

static bool add_task(Course *course, const cJSON *json, const char *folder, GError **error)
{
    if (!json_check_fields(json, TASK_FIELDS, error))
        return false;
    CourseTask *task = g_new0(CourseTask, 1);
    g_ptr_array_add(course->tasks, task);
    task->json = json;
    if (!read_definition(task, folder, error) || !read_names(course, task, error))
        return false;
    task->branch = json_string(json, "branch", NULL);
    task->repositories = json_string(json, "repositories", NULL);
    task->points = json_number(json, "points", task->task ? task_max_score(task->task) : 0);
    if (task->points <= 0 || task->points > MAX_POINTS)
        return error_set(error, ERROR_USAGE, "\"points\" must be above 0 and at most %d",
                         MAX_POINTS);
    const cJSON *deadline = json_get(json, "deadline");
    return read_paths(task, error) && read_policy(course->json, task, error) &&
           read_policy(json, task, error) &&
           (!deadline || check_date(course, deadline, false, error)) &&
           check_dates(course, json_get(json, "group_deadlines"), false, error) &&
           check_dates(course, json_get(json, "extensions"), true, error);
}

static bool check_groups(const cJSON *groups, GError **error)
{
    JSON_FOREACH (group, groups) {
        bool is_list = cJSON_IsArray(group);
        JSON_FOREACH (member, group)
            is_list = is_list && cJSON_IsString(member);
        if (!is_list)
            return error_set(error, ERROR_USAGE,
                             "groups: \"%s\" must be a list in [ ] of students, each in quotes",
                             group->string);
    }
    return check_keys_differ(groups, error);
}

static const char *path_at(const cJSON *json, const char *key, const char *folder)
{
    const char *path = json_string(json, key, NULL);
    return path ? file_absolute(path, folder) : NULL;
}

/* Takes the JSON. Paths in it start from the folder. */
static Course *course_from_json(cJSON *json, const char *folder, GError **error)
{
    g_autoptr(Course) course = g_new0(Course, 1);
    course->json = json;
    course->tasks = g_ptr_array_new_with_free_func(course_task_free);
    if (!json_check_fields(json, COURSE_FIELDS, error) ||
        !read_policy(json, &(CourseTask){.points = 1}, error))
        return NULL;
    course->name = json_string(json, "name", NULL);
    course->language = json_string(json, "language", NULL);
    course->roster = path_at(json, "roster", folder);
    course->overrides = path_at(json, "overrides", folder);
    course->groups = json_get(json, "groups");
    course->zone = deadline_zone(json_string(json, "timezone", "UTC"), error);
    if (!course->zone || !check_groups(course->groups, error))
        return NULL;
    int position = 0;
    JSON_FOREACH (task, json_get(json, "tasks")) {
        position++;
        if (!add_task(course, task, folder, error))
            return folder ? error_prefix_null(error, "task %d: ", position) : NULL;
    }
    if (position > 0)
        return g_steal_pointer(&course);
    return error_set_null(error, ERROR_USAGE, "\"tasks\" is empty");
}

Course *course_load(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cJSON *json = json_load(path, COURSE_MAX_BYTES, &cause);
    if (!json)
        return error_set_null(error, ERROR_USAGE, "%s", cause->message);
    const char *folder = file_folder(file_absolute(path, NULL));
    return course_from_json(json, folder, error) ?: error_prefix_null(error, "%s: ", path);
}

Course *course_of_nothing(void)
{
    Course *course = g_new0(Course, 1);
    course->zone = g_time_zone_new_utc();
    course->tasks = g_ptr_array_new();
    return course;
}

Course *course_of_task(const char *name_or_folder, GError **error)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *tasks = json_set(json, "tasks", cJSON_CreateArray());
    cJSON_AddStringToObject(json_append_object(tasks), "task", name_or_folder);
    return course_from_json(json, NULL, error);
}

static char *quoted(const char *text)
{
    g_autoptr(cJSON) json = text ? cJSON_CreateString(text) : cJSON_CreateNull();
    return json_print(json, false);
}

char *course_starter_text(const char *task, const char *branch, const char *language)
{
    g_autofree char *task_json = quoted(task), *branch_json = quoted(branch);
    return g_strdup_printf("{\n"
                           "  \"name\": \"GPU programming\",\n"
                           "  \"language\": \"%s\",\n"
                           "  \"timezone\": \"UTC\",\n"
                           "  \"attempt\": \"best\",\n"
                           "  \"on_time_by\": \"last_push\",\n"
                           "  \"late_penalty\": {\"points\": 1},\n"
                           "  \"tasks\": [\n"
                           "    {\"task\": %s, \"branch\": %s, \"deadline\": null, "
                           "\"extensions\": {}}\n"
                           "  ]\n"
                           "}\n",
                           language, task_json, branch_json);
}

bool course_task_has_deadline(const CourseTask *task)
{
    return json_get(task->json, "deadline") || json_first(json_get(task->json, "group_deadlines"));
}

GDateTime *course_deadline(const Course *course, const CourseTask *task, const char *group,
                           const cJSON *extension)
{
    const char *text = json_string(task->json, "deadline", NULL);
    JSON_FOREACH (item, json_get(task->json, "group_deadlines"))
        if (group && text_equal_folded(group, item->string))
            text = item->valuestring;
    g_autoptr(GDateTime) usual = text ? deadline_parse(text, course->zone, NULL) : NULL;
    if (cJSON_IsNumber(extension))
        return usual ? g_date_time_add_days(usual, extension->valueint) : NULL;
    g_autoptr(GDateTime) own =
        extension ? deadline_parse(extension->valuestring, course->zone, NULL) : NULL;
    const bool is_extended =
        own && (usual ? g_date_time_compare(own, usual) > 0 : course_task_has_deadline(task));
    return is_extended ? g_steal_pointer(&own) : g_steal_pointer(&usual);
}

double course_penalty(const CourseTask *task, int days_late)
{
    const LatePenalty *penalty = &task->penalty;
    return days_late ? fmin(penalty->once + penalty->per_day * days_late, penalty->at_most) : 0;
}

void course_free(Course *course)
{
    g_ptr_array_unref(course->tasks);
    g_clear_pointer(&course->zone, g_time_zone_unref);
    cJSON_Delete(course->json);
    g_free(course);
}
