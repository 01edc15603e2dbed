#include "github/inline.h"

#include <string.h>

#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "fix/patch.h"
#include "github/wording.h"

#define COLLECTION "/pulls/comments"

enum {
    MAX_INLINE_COMMENTS = 20
};

/* A comment of the result that names a line, or its fix. */
typedef struct {
    const char *path;
    double first_line, line;
    Marker marker;
    const char *body; /* Interned. */
    bool *is_inline;
} Wanted;

static void add_wanted(GArray *all, Wanted wanted, const cJSON *result, const char *label,
                       const char *text)
{
    if (!wanted.path || wanted.first_line < 1 || wanted.line < wanted.first_line)
        return;
    wanted.marker = marker_new("comment", result, label, text);
    wanted.body = marker_prepend(&wanted.marker, text);
    g_array_append_val(all, wanted);
}

/* A suggestion replaces the lines that it stands on. Where those are not just its comment's line,
 * it is a comment of its own. Sets the flag that will tell whether it was posted. */
static GArray *wanted_comments(const cJSON *result, bool *is_inline, const bool **is_suggested)
{
    GArray *all = g_array_new(false, false, sizeof(Wanted));
    const cJSON *fix = patch_of_result(result);
    g_autofree char *suggestion = wording_suggestion(fix);
    Wanted edit = {json_string(fix, "path", NULL), json_number(fix, "first_line", 0),
                   json_number(fix, "last_line", 0), .is_inline = NULL};
    JSON_FOREACH (comment, json_get(result, "comments")) {
        const double line = json_number(comment, "line", 0);
        const Wanted wanted = {json_string(comment, "path", NULL), line, line,
                               .is_inline = is_inline++};
        const bool takes_suggestion = suggestion && json_get(comment, "fix") == fix &&
                                      !g_strcmp0(edit.path, wanted.path) &&
                                      edit.first_line == line && edit.line == line;
        g_autofree char *words = wording_comment(comment);
        g_autofree char *text =
            g_strjoin("\n\n", words, takes_suggestion ? suggestion : NULL, NULL);
        if (all->len < MAX_INLINE_COMMENTS)
            add_wanted(all, wanted, result, json_string(comment, "rule", ""), text);
        if (takes_suggestion)
            edit.is_inline = wanted.is_inline;
    }
    if (!edit.is_inline) {
        edit.is_inline = is_inline;
        if (suggestion)
            add_wanted(all, edit, result, "fix", suggestion);
    }
    *is_suggested = edit.is_inline;
    return all;
}

bool inline_patch_has_lines(const char *patch, double first_line, double last_line)
{
    g_autoptr(GRegex) header =
        g_regex_new("(?:\\A|\\n)@@ -[0-9,]+ \\+([0-9]+)(?:,([0-9]+))? @@", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(header, patch, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const double first = g_ascii_strtod(parts[1], NULL);
        if (first_line >= first &&
            last_line < first + (parts[2] ? g_ascii_strtod(parts[2], NULL) : 1))
            return true;
    }
    return false;
}

static bool is_in_diff(const cJSON *files, const Wanted *wanted)
{
    JSON_FOREACH (file, files)
        if (json_string_is(file, "filename", wanted->path))
            return inline_patch_has_lines(json_string(file, "patch", ""), wanted->first_line,
                                          wanted->line);
    return false;
}

/* Takes out of posted each comment that can stand for a wanted one: with same_text only those that
 * already say the same, otherwise any of that rule and line, which is then reworded. */
static bool keep_posted(Posting *posting, GArray *wanted_list, GArray *posted, bool same_text,
                        GError **error)
{
    FOR_VALUES (const Wanted, wanted, wanted_list)
        for (guint p = 0; p < posted->len && !*wanted->is_inline; p++) {
            const OwnComment *old = &g_array_index(posted, OwnComment, p);
            if (!json_string_is(old->json, "path", wanted->path) ||
                json_number(old->json, "line", 0) != wanted->line ||
                json_number(old->json, "start_line", wanted->line) != wanted->first_line ||
                !g_str_equal(old->marker.label, wanted->marker.label) ||
                (same_text && !marker_matches(&old->marker, &wanted->marker)))
                continue;
            if (!same_text && !posting_rewrite(posting, COLLECTION, old->json, wanted->body, error))
                return false;
            *wanted->is_inline = true;
            g_array_remove_index(posted, p);
        }
    return true;
}

static bool has_reply(const cJSON *comments, const cJSON *comment)
{
    JSON_FOREACH (other, comments)
        if (json_number(other, "in_reply_to_id", -1) == json_number(comment, "id", 0))
            return true;
    return false;
}

/* A comment that people have answered stays, without its marker, so that their thread reads on. */
static bool retire(Posting *posting, const GArray *stale, const cJSON *comments, GError **error)
{
    FOR_VALUES (const OwnComment, comment, stale) {
        const cJSON *old = comment->json;
        const char *body = json_string(old, "body", "");
        g_autofree char *note =
            g_strdup_printf(_("**No longer reported as of commit %s.**"), posting->commit);
        g_autofree char *text = g_strconcat(note, body + strcspn(body, "\n"), NULL);
        if (!posting_rewrite(posting, COLLECTION, old, has_reply(comments, old) ? text : NULL,
                             error))
            return false;
    }
    return true;
}

/* A review cannot be deleted, and one whose comments were refused may have been posted anyway. */
static bool find_review(Posting *posting, const Marker *marker, bool *found, GError **error)
{
    g_autoptr(cJSON) reviews =
        posting_list(posting, error, "/pulls/%d/reviews", posting->pull_request);
    g_autoptr(GArray) ours =
        reviews ? posting_own_comments(posting, reviews, "review", error) : NULL;
    FOR_VALUES (const OwnComment, old, ours)
        *found |=
            marker_matches(&old->marker, marker) && g_str_equal(old->marker.commit, marker->commit);
    return ours;
}

static bool post_review(Posting *posting, const GPtrArray *fresh, GError **error)
{
    g_autoptr(cJSON) review = cJSON_CreateObject();
    json_set_string(review, "commit_id", posting->commit);
    json_set_string(review, "event", "COMMENT");
    cJSON *comments = json_set(review, "comments", cJSON_CreateArray());
    FOR_EACH (const Wanted, wanted, fresh) {
        cJSON *comment = json_append_object(comments);
        json_set_string(comment, "path", wanted->path);
        json_set_number(comment, "line", wanted->line);
        json_set_string(comment, "side", "RIGHT");
        if (wanted->first_line < wanted->line) {
            json_set_number(comment, "start_line", wanted->first_line);
            json_set_string(comment, "start_side", "RIGHT");
        }
        json_set_string(comment, "body", wanted->body);
    }
    g_autofree char *content = json_print(comments, false);
    const Marker marker = marker_new("review", posting->result, "", content);
    g_autofree char *text = g_strdup_printf(
        _("Comments on commit %s. The score is in clgrade's summary comment."), posting->commit);
    json_set_string(review, "body", marker_prepend(&marker, text));

    bool already_posted = false;
    if (!find_review(posting, &marker, &already_posted, error))
        return false;
    if (already_posted)
        return true;
    if (!posting_write(posting, "POST", review, error, "/pulls/%d/reviews",
                       posting->pull_request)) {
        posting->review_was_refused = github_status(posting->github) == 422;
        return false;
    }
    FOR_EACH (const Wanted, wanted, fresh)
        *wanted->is_inline = true;
    return true;
}

static bool post_missing(Posting *posting, GArray *wanted_list, GError **error)
{
    g_autoptr(cJSON) files = NULL;
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    FOR_VALUES (Wanted, wanted, wanted_list) {
        if (*wanted->is_inline)
            continue;
        if (!files &&
            !(files = posting_list(posting, error, "/pulls/%d/files", posting->pull_request)))
            return false;
        if (posting->is_offline || is_in_diff(files, wanted))
            g_ptr_array_add(fresh, wanted);
    }
    return !fresh->len || post_review(posting, fresh, error);
}

bool inline_publish(Posting *posting, const cJSON *pull, bool *is_inline, GError **error)
{
    /* The count saves a request, but may lag behind a write of our own. */
    g_autoptr(cJSON) comments =
        json_number(pull, "review_comments", 1) == 0 && !posting->is_retry
            ? cJSON_CreateArray()
            : posting_list(posting, error, "/pulls/%d/comments", posting->pull_request);
    g_autoptr(GArray) posted =
        comments ? posting_own_comments(posting, comments, "comment", error) : NULL;
    const bool *is_suggested = NULL;
    g_autoptr(GArray) wanted = wanted_comments(posting->result, is_inline, &is_suggested);
    const bool is_done = posted && keep_posted(posting, wanted, posted, true, error) &&
                         keep_posted(posting, wanted, posted, false, error) &&
                         (posting->review_was_refused || post_missing(posting, wanted, error)) &&
                         retire(posting, posted, comments, error);
    is_inline[cJSON_GetArraySize(json_get(posting->result, "comments"))] = *is_suggested;
    return is_done;
}
