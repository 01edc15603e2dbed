#include "github/pending.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "github/authors.h"

static const char *review_key(int number, const char *commit, const char *task)
{
    return text_intern_printf("%d %s %s", number, commit, task);
}

static const char *base_of(const cJSON *pull)
{
    return json_string(json_get(pull, "base"), "ref", "");
}

static bool is_reviewed(const cJSON *pull, const CourseTask *task, GHashTable *reviewed)
{
    const char *key = review_key((int)json_number(pull, "number", 0),
                                 json_string(json_get(pull, "head"), "sha", ""), task->name);
    return reviewed && g_hash_table_contains(reviewed, key);
}

/* Every task of its branch needs a review. Only a batch can tell which of the tasks that name no
 * branch is its own, so one review settles those. With no table, nothing is reviewed. */
static bool is_pending(const cJSON *pull, const Course *course, GHashTable *reviewed)
{
    bool may_have_task = false, has_review = false;
    FOR_EACH (const CourseTask, task, course->tasks) {
        if (!task->task || (task->branch && !g_str_equal(task->branch, base_of(pull))))
            continue;
        const bool is_done = is_reviewed(pull, task, reviewed);
        if (task->branch && !is_done)
            return true;
        may_have_task = true;
        has_review |= is_done;
    }
    return may_have_task && !has_review;
}

static bool is_manual(const cJSON *pull, const Course *course)
{
    FOR_EACH (const CourseTask, task, course->tasks)
        if (!task->task && g_strcmp0(task->branch, base_of(pull)) == 0)
            return true;
    return false;
}

/* A mistyped branch in the course file would otherwise look like a quiet class. */
static void mention_other_branches(const cJSON *pulls, const Course *course)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOREACH (pull, pulls) {
        if (is_pending(pull, course, NULL) || is_manual(pull, course) ||
            !g_hash_table_add(seen, (char *)base_of(pull)))
            continue;
        g_autofree char *name = text_for_terminal(base_of(pull));
        g_printerr("Pull requests against %s are not graded: no task has that \"branch\".\n", name);
    }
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
        Marker marker;
        if (!authors_read_marker(authors, repository, comment, "summary", NULL, &marker, error))
            return false;
        const char *number = strrchr(json_string(comment, "issue_url", ""), '/');
        if (marker.kind && number && !g_str_equal(marker.label, "grader_error"))
            g_hash_table_add(reviewed,
                             (char *)review_key((int)g_ascii_strtoll(number + 1, NULL, 10),
                                                marker.commit, marker.task));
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
    mention_other_branches(pulls, course);
    g_autoptr(GHashTable) reviewed = g_hash_table_new(NULL, NULL);
    const cJSON *oldest = json_first(pulls);
    while (oldest && !is_pending(oldest, course, NULL))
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
