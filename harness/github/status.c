#include "github/status.h"

#include "base/error.h"
#include "base/text.h"
#include "review/results.h"

enum {
    MAX_DESCRIPTION_CHARACTERS = 140,
};

const char *status_context(const char *task)
{
    return text_intern_printf("clgrade/%s", task);
}

cJSON *status_list(GitHub *github, const char *repository, const char *commit, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cJSON *statuses =
        github_list(github, NULL, &cause, "/repos/%s/commits/%s/statuses", repository, commit);
    if (error_is(cause, ERROR_MISSING) || github_status(github) == 422)
        return cJSON_CreateArray();
    return statuses ?: error_pass_null(error, &cause);
}

static const char *status_state(const cJSON *result)
{
    if (result_is_graded(result))
        return json_string_is(result, "verdict", "accepted") ? "success" : "failure";
    return json_string_is(result, "verdict", "grader_error") ? "error" : "pending";
}

cJSON *status_to_post(const cJSON *result, const cJSON *statuses)
{
    const char *summary = json_string(result, "summary", "");
    const char *context = status_context(json_string(result, "task", ""));
    g_autofree char *description =
        g_utf8_substring(summary, 0, MIN(g_utf8_strlen(summary, -1), MAX_DESCRIPTION_CHARACTERS));
    const cJSON *newest = json_first(statuses);
    while (newest && !json_string_is(newest, "context", context))
        newest = newest->next;
    if (json_string_is(newest, "state", status_state(result)) &&
        json_string_is(newest, "description", description))
        return NULL;

    cJSON *status = cJSON_CreateObject();
    json_set_string(status, "state", status_state(result));
    json_set_string(status, "context", context);
    json_set_string(status, "description", description);
    return status;
}
