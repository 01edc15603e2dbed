#include "github/wording.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "fix/patch.h"
#include "report/markdown.h"
#include "review/results.h"
#include "submission/url.h"

enum {
    MAX_BODY_BYTES = 60000, /* Of GitHub's 65,536 characters; the rest is for marker and footer. */
    MAX_FIELD_BYTES = 4000, /* Escaping makes a field at most five times as long. */
};

static cJSON *with_short_fields(const cJSON *object)
{
    cJSON *copy = cJSON_Duplicate(object, true);
    JSON_FOREACH (field, cJSON_IsObject(object) ? object : NULL)
        if (cJSON_IsString(field)) {
            g_autofree char *text = text_shorten(field->valuestring, MAX_FIELD_BYTES);
            json_set_string(copy, field->string, text);
        }
    return copy;
}

char *wording_comment(const cJSON *comment)
{
    g_autoptr(cJSON) shortened = with_short_fields(comment);
    return g_strchomp(markdown_comment(shortened));
}

char *wording_suggestion(const cJSON *fix)
{
    const char *replacement = json_string(fix, "replacement", "");
    if (!json_flag(fix, "is_exact") || strlen(replacement) > MAX_FIELD_BYTES)
        return NULL;
    g_autofree char *block = text_markdown_fence(replacement, "suggestion");
    /* GitHub commits what the block holds, so escaping must have changed nothing but the blanks at
     * its end. */
    g_autofree char *lines = g_strchomp(g_strconcat("suggestion\n", replacement, NULL));
    if (!strchr(lines, '\n') || !g_str_has_prefix(block + strspn(block, "`"), lines))
        return NULL;
    g_autofree char *promise = patch_promise(fix);
    return g_strdup_printf("🔧 %s\n\n%s", promise, g_strchomp(block));
}

static char *link_to_place(const cJSON *comment, const char *blob_url)
{
    const char *path = json_string(comment, "path", NULL);
    if (!path)
        return g_strdup("");
    const double line = json_number(comment, "line", 0);
    const char *anchor = line >= 1 ? text_intern_printf("#L%.0f", line) : "";
    g_autofree char *label = text_markdown_code(result_place(comment));
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    return g_strdup_printf("**[%s](%s/%s%s)**\n\n", label, blob_url, escaped, anchor);
}

char *wording_summary(const cJSON *result, const char *repository, const bool *is_inline)
{
    g_autoptr(cJSON) shortened = with_short_fields(result);
    g_autofree char *summary = markdown_summary(shortened);
    GString *out = g_string_new(g_strchomp(summary));
    const char *commit = result_commit(result);
    g_autofree char *blob_url =
        g_strdup_printf("%s/%s/blob/%s", url_github_server(), repository, commit);

    int index = 0, on_lines = 0, left_out = 0;
    JSON_FOREACH (comment, json_get(result, "comments")) {
        if (is_inline && is_inline[index++]) {
            on_lines++;
            continue;
        }
        g_autofree char *link = link_to_place(comment, blob_url);
        g_autofree char *text = wording_comment(comment);
        if (left_out || out->len + strlen(link) + strlen(text) > MAX_BODY_BYTES)
            left_out++;
        else
            g_string_append_printf(out, "\n\n%s%s", link, text);
    }
    const cJSON *fix = patch_of_result(result);
    if (fix && !(is_inline && is_inline[index])) {
        g_autoptr(cJSON) short_fix = with_short_fields(fix);
        g_autofree char *text = g_strchomp(markdown_fix(short_fix));
        if (out->len + strlen(text) <= MAX_BODY_BYTES)
            g_string_append_printf(out, "\n\n%s", text);
    }
    if (on_lines)
        g_string_append_printf(g_string_append(out, "\n\n"),
                               _("Comments on the changed lines: %d."), on_lines);
    if (left_out)
        g_string_append_printf(
            g_string_append(out, "\n\n"),
            _("Comments left out for length: %d. Run `clgrade check` to see them all."), left_out);
    g_string_append_printf(g_string_append(out, "\n\n"), _("This is the result for commit %s."),
                           commit);
    return g_string_free(out, false);
}
