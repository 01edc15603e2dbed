#include "review/results.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"

enum {
    MAX_RESULT_BYTES = 16 << 20
};

static bool load_file(const char *path, cJSON *results, GError **error)
{
    g_autoptr(cJSON) result = json_load(path, MAX_RESULT_BYTES, error);
    if (!result)
        return false;
    const cJSON *score = json_get(result, "score");
    if (json_number(result, "schema", 0) != 1 || !json_string(result, "task", NULL) ||
        !json_string(result, "verdict", NULL) || !result_id(result) ||
        (score && !(cJSON_IsNumber(score) && cJSON_IsNumber(json_get(result, "max_score")))))
        return error_set(error, ERROR_USAGE,
                         "%s is not a result of `clgrade check --json` or `clgrade batch`", path);
    /* An earlier version of some work counts in the gradebook, but only the latest is reviewed. */
    if (!json_get(json_get(result, "submission"), "version_of"))
        cJSON_AddItemToArray(results, g_steal_pointer(&result));
    return true;
}

static bool load_folder(const char *folder, int levels_left, cJSON *results, GError **error)
{
    g_autoptr(GPtrArray) names = file_list(folder);
    FOR_EACH (const char, name, names) {
        const char *path = file_join(folder, name);
        const bool loaded =
            g_file_test(path, G_FILE_TEST_IS_DIR)
                ? !levels_left || load_folder(path, levels_left - 1, results, error)
                : !g_str_has_suffix(path, ".json") || load_file(path, results, error);
        if (!loaded)
            return false;
    }
    return true;
}

cJSON *results_load(const char *path, GError **error)
{
    g_autoptr(cJSON) results = cJSON_CreateArray();
    const char *inside = file_join(path, "results");
    const char *folder = g_file_test(inside, G_FILE_TEST_IS_DIR) ? inside : path;
    const bool loaded = g_file_test(folder, G_FILE_TEST_IS_DIR)
                            ? load_folder(folder, 1, results, error)
                            : load_file(path, results, error);
    return loaded ? g_steal_pointer(&results) : NULL;
}

Verdict result_verdict(const cJSON *result)
{
    return verdict_from_name(json_string(result, "verdict", ""));
}

cJSON *result_comment(const cJSON *result, const char *rule)
{
    JSON_FOREACH (comment, json_get(result, "comments"))
        if (!rule || json_string_is(comment, "rule", rule))
            return (cJSON *)comment;
    return NULL;
}

const char *result_place(const cJSON *comment)
{
    const char *path = json_string(comment, "path", NULL);
    const double line = json_number(comment, "line", 0);
    return line >= 1 ? text_intern_printf("%s:%.0f", path ?: "", line) : text_intern(path);
}

const char *result_id(const cJSON *result)
{
    return json_string(json_get(result, "submission"), "id", NULL);
}

const char *result_commit(const cJSON *result)
{
    return json_string(json_get(result, "submission"), "commit", NULL);
}

int result_pull_request(const cJSON *result)
{
    const cJSON *submission = json_get(result, "submission");
    const char *id = result_id(result);
    guint64 from_id = 0;
    /* A roster's ids are the instructor's to choose, so there pr-7 may be a student. */
    if (g_str_has_prefix(id, "pr-") && !json_get(submission, "repository"))
        g_ascii_string_to_unsigned(id + 3, 10, 1, G_MAXINT, &from_id, NULL);
    const double number = json_number(submission, "pull_request", from_id);
    return number >= 1 && number <= G_MAXINT ? (int)number : 0;
}

bool result_is_graded(const cJSON *result)
{
    return json_get(result, "score");
}

const char *result_label(const cJSON *result)
{
    return result_is_graded(result) ? "graded" : json_string(result, "verdict", NULL);
}
