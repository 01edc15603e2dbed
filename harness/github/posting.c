#include "github/posting.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

static bool send_write(Posting *posting, const char *method, const char *path, const cJSON *body,
                       GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (github_write(posting->github, method, path, body, &cause))
        return true;
    /* A classic token without push access is told that there is nothing to post to. */
    posting->lacks_permission =
        strstr(cause->message, "Resource not accessible") ||
        (g_str_equal(method, "POST") && github_status(posting->github) == 404);
    return error_pass(error, &cause);
}

bool posting_write(Posting *posting, const char *method, const cJSON *body, GError **error,
                   const char *path_format, ...)
{
    g_autofree char *below = TEXT_FROM_ARGUMENTS(path_format);
    g_autofree char *path = g_strconcat("/repos/", posting->repository, below, NULL);

    posting->writes++;
    if (!posting->dry_run)
        return send_write(posting, method, path, body, error);
    g_autofree char *text = body ? json_print(body, true) : NULL;
    g_string_append_printf(posting->dry_run, "%s %s\n%s%s", method, path, text ? text : "",
                           text ? "\n" : "");
    return true;
}

cJSON *posting_list(const Posting *posting, GError **error, const char *path_format, ...)
{
    if (posting->is_offline)
        return cJSON_CreateArray();
    g_autofree char *path = TEXT_FROM_ARGUMENTS(path_format);
    return github_list(posting->github, NULL, error, "/repos/%s%s", posting->repository, path);
}

bool posting_rewrite(Posting *posting, const char *collection, const cJSON *comment,
                     const char *text, GError **error)
{
    g_autoptr(cJSON) body = text ? cJSON_CreateObject() : NULL;
    if (text)
        json_set_string(body, "body", text);
    if (posting_write(posting, text ? "PATCH" : "DELETE", body, error, "%s/%.0f", collection,
                      json_number(comment, "id", 0)))
        return true;
    const bool already_deleted = !text && github_status(posting->github) == 404;
    if (already_deleted)
        g_clear_error(error);
    return already_deleted;
}

GArray *posting_own_comments(Posting *posting, const cJSON *comments, const char *kind,
                             GError **error)
{
    g_autoptr(GArray) ours = g_array_new(false, false, sizeof(OwnComment));
    JSON_FOREACH (comment, comments) {
        OwnComment own = {.json = comment};
        if (!authors_read_marker(posting->authors, posting->repository, comment, kind,
                                 posting->task, &own.marker, error))
            return NULL;
        if (own.marker.kind)
            g_array_append_val(ours, own);
    }
    return g_steal_pointer(&ours);
}
