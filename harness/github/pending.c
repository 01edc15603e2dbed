#include "github/pending.h"

#include <string.h>

#include "github/marker.h"

static char *review_key(int number, const char *commit, const char *task)
{
    return g_strdup_printf("%d %s %s", number, commit, task);
}

static bool may_be_for(const cJSON *pull, const CourseTask *task)
{
    return !task->branch || json_string_is(json_get(pull, "base"), "ref", task->branch);
}

static bool is_pending(const cJSON *pull, const Course *course, GHashTable *reviewed)
{
    bool has_task = false;
    for (guint i = 0; i < course->tasks->len; i++) {
        const CourseTask *task = course->tasks->pdata[i];
        if (!may_be_for(pull, task))
            continue;
        g_autofree char *key =
            review_key((int)json_number(pull, "number", 0),
                       json_string(json_get(pull, "head"), "sha", ""), task->task->name);
        if (g_hash_table_contains(reviewed, key))
            return false;
        has_task = true;
    }
    return has_task;
}

static bool find_reviews(GitHub *github, const char *repository, const char *since,
                         GHashTable *reviewed, GError **error)
{
    g_autoptr(Authors) authors = authors_new(github, error);
    g_autofree char *escaped = g_uri_escape_string(since, ":", false);
    g_autoptr(cJSON) comments =
        authors ? github_list(github, NULL, error, "/repos/%s/issues/comments?since=%s", repository,
                              escaped)
                : NULL;
    JSON_FOREACH (comment, comments) {
        g_autoptr(Marker) marker = NULL;
        if (!authors_read_marker(authors, repository, comment, "summary", NULL, &marker, error))
            return false;
        const char *number = strrchr(json_string(comment, "issue_url", ""), '/');
        if (marker && number && !g_str_equal(marker->label, "grader_error"))
            g_hash_table_add(reviewed, review_key((int)g_ascii_strtoll(number + 1, NULL, 10),
                                                  marker->commit, marker->task));
    }
    return comments;
}

GArray *pending_pull_requests(const char *repository, const Course *course, bool all,
                              GError **error)
{
    g_autoptr(GitHub) github = github_new(error);
    g_autoptr(cJSON) pulls =
        github ? github_list(github, NULL, error,
                             "/repos/%s/pulls?state=open&sort=created&direction=asc", repository)
               : NULL;
    if (!pulls)
        return NULL;
    g_autoptr(GHashTable) reviewed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *oldest = json_first(pulls);
    while (oldest && !is_pending(oldest, course, reviewed))
        oldest = oldest->next;
    if (oldest && !all &&
        !find_reviews(github, repository, json_string(oldest, "created_at", "1970-01-01T00:00:00Z"),
                      reviewed, error))
        return NULL;

    GArray *numbers = g_array_new(false, false, sizeof(int));
    JSON_FOREACH (pull, pulls) {
        const int number = (int)json_number(pull, "number", 0);
        if (is_pending(pull, course, reviewed))
            g_array_append_val(numbers, number);
    }
    return numbers;
}
