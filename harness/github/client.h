/* client.h: GitHub's REST API at $GITHUB_API_URL, with $GITHUB_TOKEN. Use it from one thread.
 *
 * Requests go one at a time and wait out rate limits, saying so on standard error. The token is
 * sent to the API's own host only and appears in no message.
 *
 * 404 and 410 fail with ERROR_MISSING, a refused token with ERROR_USAGE, a rate limit that does
 * not lift with ERROR_LIMIT, and anything else with ERROR_MACHINE. */
#pragma once

#include "base/json.h"

typedef struct GitHub GitHub;

/* $GITHUB_TOKEN, or NULL when it is unset or empty. */
const char *github_token(void);

/* Whether text has the form OWNER/NAME, and so is safe in a path. */
bool github_is_repository(const char *text);

/* The same, as an ERROR_USAGE that names the option. */
bool github_check_repository(const char *option, const char *text, GError **error);

/* Whether text is a full commit hash. Accepts NULL, as does github_is_repository. */
bool github_is_commit(const char *text);

/* Sends nothing yet. A bad URL or token is ERROR_USAGE. */
GitHub *github_new(GError **error);

void github_free(GitHub *github);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitHub, github_free)

/* Paths start with a slash: github_get(github, error, "/repos/%s/pulls/%d", repository, number).
 * A read is retried after a server or network fault. */
cJSON *github_get(GitHub *github, GError **error, const char *path_format, ...) G_GNUC_PRINTF(3, 4);

/* The items of every page, in one array. key names the array where each page is an object, such as
 * "check_suites", and is NULL where it is an array. The path may have a query. */
cJSON *github_list(GitHub *github, const char *key, GError **error, const char *path_format, ...)
    G_GNUC_PRINTF(4, 5);

/* Sends a POST, PATCH, PUT or DELETE, paced to stay within the limits on creating content. body
 * may be NULL. It is never repeated, nor sent after a long wait: see github_should_look_again. */
bool github_write(GitHub *github, const char *method, const char *path, const cJSON *body,
                  GError **error);

/* The account that GitHub named as the author of this token's earlier comments, or NULL. It is for
 * tokens that may not ask who they are. Interned. */
const char *github_remembered_login(const GitHub *github);

/* The HTTP status of the last request, or zero when it got no answer. */
int github_status(const GitHub *github);

/* Whether the last request was a write that met a rate limit or a passing fault. The wait is over,
 * but the write may have landed and the repository may have changed, so read before writing. */
bool github_should_look_again(const GitHub *github);
