#include "github/authors.h"

#include "base/error.h"
#include "base/text.h"
#include "github/status.h"

/* Each check of a stranger's marker costs a request, which a student must not be able to run up. */
enum {
    MAX_CHECKS_PER_AUTHOR = 3,
    TRUSTED = -1,
};

struct Authors {
    GitHub *github;
    const char *own_login; /* NULL for an app's new token, or without one. */
    GHashTable *checks;    /* "repository login" to TRUSTED or the number of failed checks. */
};

Authors *authors_new(GitHub *github, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) user = github_token() ? github_get(github, &cause, "/user") : NULL;
    /* Apps, GitHub Actions among them, may not ask who they are. */
    const bool is_app = error_is(cause, ERROR_USAGE) && github_status(github) == 403;
    if (cause && !is_app && !error_is(cause, ERROR_MISSING))
        return error_pass_null(error, &cause);
    Authors *authors = g_new(Authors, 1);
    *authors = (Authors){
        github, text_intern(json_string(user, "login", NULL)) ?: github_remembered_login(github),
        text_table_new(NULL)};
    return authors;
}

void authors_free(Authors *authors)
{
    g_hash_table_unref(authors->checks);
    g_free(authors);
}

static bool check_author(Authors *authors, const char *repository, const char *login,
                         const Marker *marker, bool *trusted, GError **error)
{
    g_autofree char *key = g_strconcat(repository, " ", login, NULL);
    const int failures = GPOINTER_TO_INT(g_hash_table_lookup(authors->checks, key));
    *trusted = failures == TRUSTED || g_str_equal(login, "github-actions[bot]") ||
               g_strcmp0(login, authors->own_login) == 0;
    /* Every deleted account is shown as "ghost". */
    if (*trusted || failures == MAX_CHECKS_PER_AUTHOR || g_str_equal(login, "ghost"))
        return true;

    g_autoptr(cJSON) statuses = status_list(authors->github, repository, marker->commit, error);
    JSON_FOREACH (status, statuses)
        *trusted |= json_string_is(status, "context", status_context(marker->task)) &&
                    json_string_is(json_get(status, "creator"), "login", login);
    if (statuses)
        g_hash_table_insert(authors->checks, g_steal_pointer(&key),
                            GINT_TO_POINTER(*trusted ? TRUSTED : failures + 1));
    return statuses;
}

bool authors_read_marker(Authors *authors, const char *repository, const cJSON *comment,
                         const char *kind, const char *task, Marker *marker, GError **error)
{
    *marker = (Marker){0};
    const Marker claimed = marker_parse(json_string(comment, "body", ""));
    const char *login = json_string(json_get(comment, "user"), "login", NULL);
    if (!claimed.kind || !login || !g_str_equal(claimed.kind, kind) ||
        (task && !g_str_equal(claimed.task, task)))
        return true;
    bool trusted = false;
    if (!check_author(authors, repository, login, &claimed, &trusted, error))
        return false;
    if (trusted)
        *marker = claimed;
    return true;
}
