#include "github/missing_commit.h"

#include "base/error.h"
#include "base/text.h"
#include "review/results.h"
#include "submission/path.h"

#define UNKNOWN_COMMIT "0000000000000000000000000000000000000000"

/* The one changed file with that ending. A slash before its path lets an ending be all of it. */
static const char *only_file_ending_in(const cJSON *files, const char *ending)
{
    const char *found = NULL;
    JSON_FOREACH (file, files) {
        const char *path = json_string(file, "filename", NULL);
        g_autofree char *rooted = g_strconcat("/", path, NULL);
        if (!path || json_string_is(file, "status", "removed") || !g_str_has_suffix(rooted, ending))
            continue;
        if (found)
            return NULL;
        found = path;
    }
    return found;
}

/* A kernel that was downloaded has lost its folder, and often its name. */
static const char *path_in_pull(const cJSON *files, const char *path)
{
    g_autofree char *rooted = g_strconcat("/", path, NULL);
    return only_file_ending_in(files, rooted) ?: only_file_ending_in(files, path_is_cuda(path) ? ".cu" : ".cl") ?: path;
}

static void move_kernel(cJSON *result, const char *from, const char *to)
{
    JSON_FOREACH (comment, json_get(result, "comments"))
        if (json_string_is(comment, "path", from))
            json_set_string((cJSON *)comment, "path", to);
    json_set_string(json_get(result, "submission"), "path", to);
}

/* Where GitHub will not show the file, the word of whoever named the pull request stands. */
static bool compare_kernel(const Posting *posting, const char *path, bool *differs, GError **error)
{
    const cJSON *submission = json_get(posting->result, "submission");
    const char *graded =
        json_string(submission, "path_sha256", json_string(submission, "sha256", NULL));
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) file = github_get(posting->github, &cause, "/repos/%s/contents/%s?ref=%s",
                                       posting->repository, escaped, posting->commit);
    if (graded && json_string_is(file, "encoding", "base64")) {
        g_autoptr(GBytes) theirs = text_from_base64(json_string(file, "content", ""));
        *differs = !g_str_equal(graded, text_hash_bytes(theirs));
    }
    return error_is(cause, ERROR_MISSING) || error_is(cause, ERROR_USAGE) ||
           error_pass(error, &cause);
}

static void set_commit(Posting *posting, cJSON *result, const char *commit)
{
    json_set_string(json_get(result, "submission"), "commit", commit);
    posting->commit = result_commit(result);
}

bool missing_commit_find(Posting *posting, cJSON *result, bool *differs, GError **error)
{
    if (posting->is_offline) {
        set_commit(posting, result, UNKNOWN_COMMIT);
        return true;
    }
    g_autoptr(cJSON) pull = github_get(posting->github, error, "/repos/%s/pulls/%d",
                                       posting->repository, posting->pull_request);
    if (!pull)
        return false;
    const char *head = json_string(json_get(pull, "head"), "sha", NULL);
    if (!github_is_commit(head))
        return error_set(error, ERROR_MACHINE, "GitHub names no commit for pull request %d",
                         posting->pull_request);
    set_commit(posting, result, head);

    g_autofree char *graded = g_strdup(json_string(json_get(result, "submission"), "path", NULL));
    if (!graded)
        return true;
    g_autoptr(cJSON) files = posting_list(posting, error, "/pulls/%d/files", posting->pull_request);
    if (!files)
        return false;
    const char *path = path_in_pull(files, graded);
    move_kernel(result, graded, path);
    return compare_kernel(posting, path, differs, error);
}
