#include "task/task.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "submission/path.h"
#include "submission/unit.h"

enum {
    FORMAT = 1,
    MAX_FILE_BYTES = 1 << 20,
    MAX_PATHS = 16,
    MAX_REQUIRED_KERNELS = 16,
};

static bool read_required_kernels(Rubric *rubric, const cJSON *list, GError **error)
{
    static const JsonField fields[] = {
        {"kernel", cJSON_String, false}, {"points", cJSON_Number, true}, {0}};
    JSON_FOREACH (item, list) {
        const RequiredKernel added = {json_string(item, "kernel", NULL),
                                      json_number(item, "points", 0)};
        if (!cJSON_IsObject(item) || rubric->kernels.count == MAX_REQUIRED_KERNELS)
            return error_set(error, ERROR_USAGE, "\"kernels\" must be a list of up to %d objects",
                             MAX_REQUIRED_KERNELS);
        if (!json_check_fields(item, fields, error))
            return error_prefix(error, "in \"kernels\": ");
        if (!(added.points >= 0 && added.points <= RUBRIC_MAX_POINTS))
            return error_set(error, ERROR_USAGE, "a kernel's \"points\" must be from 0 to %d",
                             RUBRIC_MAX_POINTS);
        FOR_ITEMS (earlier, rubric->kernels)
            if (added.name && g_strcmp0(earlier->name, added.name) == 0)
                return error_set(error, ERROR_USAGE, "\"kernels\" has \"%s\" twice", added.name);
        *LIST_ADD(rubric->kernels) = added;
    }
    return true;
}

/* A program chooses its own sizes, and a model solution has no plain.cl to be timed against. */
static bool check_program_rubric(const Task *task, GError **error)
{
    if (!task->host)
        return !task->rubric.kernels.count ||
               error_set(error, ERROR_USAGE, "\"kernels\" is for a task with \"host\"");
    FOR_VALUES (const WarpCheck, check, task->host->fixed_interface ? NULL : task->rubric.warps)
        if (check->bound == WARP_MAX_COUNT)
            return error_set(error, ERROR_USAGE,
                             "\"max_count\" needs \"fixed_interface\" in \"host\": use "
                             "\"max_ratio\" where a program chooses its own size");
    return !task->host->model || task->rubric.bandwidth == 0 ||
           error_set(error, ERROR_USAGE,
                     "a task with a \"model\" is not timed, so \"bandwidth\" must be 0");
}

static double kernel_points(const Rubric *rubric)
{
    double points = 0;
    FOR_ITEMS (kernel, rubric->kernels)
        points += kernel->points;
    return points;
}

static bool read_rubric(Rubric *rubric, const cJSON *json, GError **error)
{
    static const JsonField fields[] = {
        {"correctness", cJSON_Number, false},    {"kernels", cJSON_Array, false},
        {"partly_correct", cJSON_Number, false}, {"safety", cJSON_Number, false},
        {"bandwidth", cJSON_Number, false},      {"min_vs_plain", cJSON_Number, false},
        {"warps", cJSON_Array, false},           {0},
    };
    if (!json_check_fields(json, fields, error))
        return false;
    JSON_FOREACH (item, json)
        if (cJSON_IsNumber(item) &&
            (item->valuedouble < 0 || item->valuedouble > RUBRIC_MAX_POINTS))
            return error_set(error, ERROR_USAGE, "\"%s\" must be from 0 to %d", item->string,
                             RUBRIC_MAX_POINTS);
    rubric->correctness = json_number(json, "correctness", 0);
    rubric->partly_correct = json_number(json, "partly_correct", 0);
    rubric->safety = json_number(json, "safety", 0);
    rubric->bandwidth = json_number(json, "bandwidth", 0);
    rubric->min_vs_plain = json_number(json, "min_vs_plain", 1.0 / 3);
    rubric->warps = warp_rubric_read(json_get(json, "warps"), error);
    if (!rubric->warps || !read_required_kernels(rubric, json_get(json, "kernels"), error))
        return false;
    if (rubric->correctness == 0 && kernel_points(rubric) == 0)
        return error_set(error, ERROR_USAGE, "\"correctness\" must be above 0");
    return rubric->partly_correct <= rubric->correctness ||
           error_set(error, ERROR_USAGE, "\"partly_correct\" must not exceed \"correctness\"");
}

static bool read_paths(Task *task, const cJSON *list, GError **error)
{
    const int count = cJSON_GetArraySize(list);
    if (count < 1 || count > MAX_PATHS)
        return error_set(error, ERROR_USAGE, "\"paths\" must list 1 to %d files", MAX_PATHS);
    task->paths = g_new0(char *, count + 1);
    char **next = task->paths;
    JSON_FOREACH (item, list) {
        const char *path = cJSON_GetStringValue(item);
        if (!path || g_regex_match_simple("(^|/)\\.{0,2}(/|$)|\\\\", path, 0, 0))
            return error_set(error, ERROR_USAGE,
                             "\"paths\" must hold paths inside the repository, such as "
                             "\"src/cl/kernel.cl\"");
        *next++ = g_strdup(path);
    }
    return true;
}

bool task_check_name(const char *name, GError **error)
{
    return g_regex_match_simple("^[A-Za-z0-9][\\w-]{0,63}\\z", name, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_USAGE,
                     "a task's \"name\" must be Latin letters, digits, - and _");
}

static const char *find_reference(const Task *task, GError **error)
{
    static const char prefix[] = "builtin:";
    const char *name = json_string(task->json, "reference", "reference");
    if (!g_str_has_prefix(name, prefix))
        return file_absolute(name, task->folder);
    const char *folder = install_data_path("reference");
    g_autoptr(GPtrArray) names = file_list(folder);
    if (g_ptr_array_find_with_equal_func(names, name + strlen(prefix), g_str_equal, NULL))
        return file_join(folder, name + strlen(prefix));
    return error_set_null(error, ERROR_USAGE, "unknown reference \"%s\": the built-in ones are %s",
                          name, text_list_join(names, G_MAXUINT));
}

/* Of "host_code", which told how to read a launch from C++ text, only the program's path is left.
 */
static void migrate_host_code(cJSON *json)
{
    g_autoptr(cJSON) old = cJSON_DetachItemFromObjectCaseSensitive(json, "host_code");
    if (json_string(old, "path", NULL))
        json_set_string(json, "host_program", json_string(old, "path", NULL));
}

static bool read_task(Task *task, GError **error)
{
    static const JsonField fields[] = {
        {"format", cJSON_Number, true},        {"name", cJSON_String, true},
        {"paths", cJSON_Array, true},          {"reference", cJSON_String, false},
        {"examples", cJSON_String, false},     {"rubric", cJSON_Object, true},
        {"host_program", cJSON_String, false}, {"host", cJSON_Object, false},
        {"element", cJSON_String, false},      {"range", cJSON_Array, false},
        {"gpu", cJSON_String, false},          {0},
    };
    const cJSON *json = task->json;
    migrate_host_code(task->json);
    task->host_program = json_string(json, "host_program", NULL);
    if (json_number(json, "format", FORMAT) != FORMAT)
        return error_set(error, ERROR_USAGE, "this clgrade reads only \"format\": %d", FORMAT);
    if (!json_check_fields(json, fields, error) ||
        !read_paths(task, json_get(json, "paths"), error))
        return false;
    task->name = text_intern(json_string(json, "name", ""));
    if (!task_check_name(task->name, error))
        return false;
    task->reference_folder = find_reference(task, error);
    if (!task->reference_folder || !form_read(&task->form, json, error))
        return false;
    task->examples_folder = file_absolute(json_string(json, "examples", "examples"), task->folder);
    if (json_get(json, "host") && !(task->host = host_settings_read(json_get(json, "host"), error)))
        return false;
    return (read_rubric(&task->rubric, json_get(json, "rubric"), error) &&
            check_program_rubric(task, error)) ||
           error_prefix(error, "in \"rubric\": ");
}

static bool holds_task(const char *folder)
{
    return g_file_test(file_join(folder, "task.json"), G_FILE_TEST_EXISTS);
}

GPtrArray *task_list(void)
{
    return file_list(install_data_path("tasks"));
}

/* A built-in name wins over a folder of that name, which a submission could bring along. */
static const char *find_folder(const char *name_or_folder, GError **error)
{
    const char *built_in = file_join(install_data_path("tasks"), name_or_folder);
    const bool is_built_in = !strchr(name_or_folder, '/') && holds_task(built_in);
    if (is_built_in || holds_task(name_or_folder))
        return file_real(is_built_in ? built_in : name_or_folder);
    g_autoptr(GPtrArray) names = task_list();
    return error_set_null(error, ERROR_USAGE,
                          "unknown task \"%s\": name a folder that holds a task.json, or one of %s",
                          name_or_folder, text_list_join(names, G_MAXUINT));
}

Task *task_load(const char *name_or_folder, GError **error)
{
    g_autoptr(Task) task = g_new0(Task, 1);
    task->folder = find_folder(name_or_folder, error);
    if (!task->folder)
        return NULL;
    const char *file = file_join(task->folder, "task.json");
    g_autoptr(GError) cause = NULL;
    task->json = json_load(file, MAX_FILE_BYTES, &cause);
    if (task->json && read_task(task, &cause))
        return g_steal_pointer(&task);
    if (task->json)
        g_prefix_error(&cause, "%s: ", file);
    return error_set_null(error, ERROR_USAGE, "%s", cause->message);
}

double task_max_score(const Task *task)
{
    return kernel_points(&task->rubric) + task->rubric.correctness + task->rubric.safety +
           task->rubric.bandwidth + warp_rubric_points(task->rubric.warps);
}

bool task_has_tuned(const Task *task)
{
    const char *path = file_join(task->reference_folder, "tuned.cl");
    return g_file_test(path, G_FILE_TEST_EXISTS) && form_suits_tuned(&task->form, path);
}

const char *task_starter_folder(const Task *task, bool in_cuda)
{
    const bool is_own = !in_cuda || path_is_cuda(task->paths[0]);
    return file_join(task->folder, is_own ? "starter" : "starter-cuda");
}

GPtrArray *task_starters(const Task *task)
{
    GPtrArray *starters = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int in_cuda = false; in_cuda <= true; in_cuda++)
        for (char **path = task->paths; *path; path++) {
            const char *file = file_join(task_starter_folder(task, in_cuda),
                                         in_cuda ? path_in_cuda(*path) : *path);
            GBytes *bytes = file_read(file, SOURCE_MAX_BYTES, NULL);
            if (bytes)
                g_ptr_array_add(starters, bytes);
        }
    return starters;
}

void task_free(Task *task)
{
    g_strfreev(task->paths);
    g_clear_pointer(&task->rubric.warps, g_array_unref);
    g_free(task->rubric.kernels.items);
    g_free(task->host);
    cJSON_Delete(task->json);
    g_free(task);
}
