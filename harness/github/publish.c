#include "github/publish.h"

#include "base/text.h"
#include "github/inline.h"
#include "github/status.h"
#include "github/wording.h"
#include "review/results.h"

enum {
    MAX_ATTEMPTS = 30
};

static const char *thread_path(const Posting *posting)
{
    return posting->pull_request ? text_intern_printf("/issues/%d/comments", posting->pull_request)
                                 : text_intern_printf("/commits/%s/comments", posting->commit);
}

static const char *collection(const Posting *posting)
{
    return posting->pull_request ? "/issues/comments" : "/comments";
}

/* NULL when the pull request has moved on, or with an error. Without one to ask, it is empty. */
static cJSON *get_current_pull(const Posting *posting, PublishOutcome *otherwise, GError **error)
{
    if (!posting->pull_request || posting->is_offline)
        return cJSON_CreateObject();
    g_autoptr(cJSON) pull = github_get(posting->github, error, "/repos/%s/pulls/%d",
                                       posting->repository, posting->pull_request);
    *otherwise = pull ? PUBLISH_OUTDATED : PUBLISH_FAILED;
    return json_string_is(json_get(pull, "head"), "sha", posting->commit) ? g_steal_pointer(&pull)
                                                                          : NULL;
}

static bool set_status(Posting *posting, GError **error)
{
    g_autoptr(cJSON) statuses =
        posting->is_offline
            ? cJSON_CreateArray()
            : status_list(posting->github, posting->repository, posting->commit, error);
    if (!statuses)
        return false;
    g_autoptr(cJSON) wanted = status_to_post(posting->result, statuses);
    return !wanted ||
           posting_write(posting, "POST", wanted, error, "/statuses/%s", posting->commit);
}

static bool write_summary(Posting *posting, const OwnComment *old, const Marker *marker,
                          const bool *is_inline, GError **error)
{
    g_autofree char *text = wording_summary(posting->result, posting->repository, is_inline);
    const char *marked = marker_prepend(marker, text);
    if (old)
        return posting_rewrite(posting, collection(posting), old->json, marked, error);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_string(body, "body", marked);
    return posting_write(posting, "POST", body, error, "%s", thread_path(posting));
}

static PublishOutcome replace_review(Posting *posting, const OwnComment *old, const Marker *marker,
                                     GError **error)
{
    PublishOutcome otherwise = PUBLISH_FAILED;
    g_autoptr(cJSON) pull = get_current_pull(posting, &otherwise, error);
    if (!pull)
        return otherwise;
    /* The status goes first: it is what shows the comments to be ours. */
    if (!set_status(posting, error))
        return PUBLISH_FAILED;
    g_autofree bool *is_inline =
        g_new0(bool, cJSON_GetArraySize(json_get(posting->result, "comments")) + 1);
    /* A result without a grade does not show that earlier comments have been dealt with. */
    if (posting->pull_request && result_is_graded(posting->result) &&
        !inline_publish(posting, pull, is_inline, error))
        return PUBLISH_FAILED;

    /* Those writes took seconds, in which a newer commit may have come and been reviewed. */
    g_autoptr(cJSON) pull_now = get_current_pull(posting, &otherwise, error);
    if (!pull_now)
        return otherwise;
    return write_summary(posting, old, marker, is_inline, error) ? PUBLISH_POSTED : PUBLISH_FAILED;
}

/* Covers every comment, wherever it ends up. */
static Marker summary_marker(const Posting *posting)
{
    g_autofree char *summary = wording_summary(posting->result, posting->repository, NULL);
    g_autofree char *comments = json_print(json_get(posting->result, "comments"), false);
    g_autofree char *content = g_strconcat(summary, comments, NULL);
    return marker_new("summary", posting->result, result_label(posting->result), content);
}

static PublishOutcome attempt(Posting *posting, GError **error)
{
    g_autoptr(cJSON) comments = posting_list(posting, error, "%s", thread_path(posting));
    g_autoptr(GArray) summaries =
        comments ? posting_own_comments(posting, comments, "summary", error) : NULL;
    if (!summaries)
        return PUBLISH_FAILED;
    /* Two runs at once can each have posted one. */
    for (guint i = 1; i < summaries->len; i++)
        if (!posting_rewrite(posting, collection(posting),
                             g_array_index(summaries, OwnComment, i).json, NULL, error))
            return PUBLISH_FAILED;

    const OwnComment *old = summaries->len ? &g_array_index(summaries, OwnComment, 0) : NULL;
    const Marker marker = summary_marker(posting);
    if (old && g_str_equal(old->marker.commit, posting->commit)) {
        if (marker_matches(&old->marker, &marker))
            return posting->writes ? PUBLISH_POSTED : PUBLISH_UNCHANGED;
        if (g_str_equal(marker.label, "grader_error"))
            return PUBLISH_SKIPPED;
    }
    return replace_review(posting, old, &marker, error);
}

PublishOutcome publish_result(Posting *posting, GError **error)
{
    for (int attempts = 1;; attempts++) {
        const bool was_refused = posting->review_was_refused;
        const PublishOutcome outcome = attempt(posting, error);
        const bool may_pass = github_should_look_again(posting->github) ||
                              (posting->review_was_refused && !was_refused);
        if (outcome != PUBLISH_FAILED || !may_pass || attempts == MAX_ATTEMPTS)
            return outcome;
        g_clear_error(error);
        posting->is_retry = true;
    }
}
