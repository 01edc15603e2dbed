#include "github/step.h"

#include <string.h>

#include "base/text.h"
#include "review/results.h"

enum {
    MAX_ANNOTATION_BYTES = 4000,
    MAX_SUMMARY_BYTES = 1000000, /* GitHub drops a summary of more than 1 MiB. */
    ROOM_FOR_LAST_LINE = 32,
};

static void append_escaped(GString *out, const char *text, const char *special)
{
    g_autofree char *shortened = text_shorten(text, MAX_ANNOTATION_BYTES);
    g_autofree char *safe = text_for_terminal(shortened);
    for (const char *at = safe; *at; at++)
        if (strchr(special, *at))
            g_string_append_printf(out, "%%%02X", *at);
        else
            g_string_append_c(out, *at);
}

static void annotate(GString *out, const char *level, const char *title, const cJSON *place,
                     const char *message)
{
    static const char *const in_property = "%\n:,";
    g_string_append_printf(out, "::%s title=", level);
    append_escaped(out, title, in_property);
    if (json_string(place, "path", NULL)) {
        g_string_append(out, ",file=");
        append_escaped(out, json_string(place, "path", NULL), in_property);
        if (json_number(place, "line", 0) >= 1)
            g_string_append_printf(out, ",line=%.0f", json_number(place, "line", 0));
    }
    g_string_append(out, "::");
    append_escaped(out, message, "%\n");
    g_string_append_c(out, '\n');
}

static void annotate_comment(GString *out, const cJSON *comment)
{
    const char *level = json_string_is(comment, "severity", "error")     ? "error"
                        : json_string_is(comment, "severity", "warning") ? "warning"
                                                                         : "notice";
    g_autofree char *message = g_strjoin("\n", json_string(comment, "message", ""),
                                         json_string(comment, "detail", NULL), NULL);
    annotate(out, level, json_string(comment, "rule", "clgrade"), comment, message);
}

char *step_annotations(const cJSON *results, bool on_lines)
{
    GString *out = g_string_new(NULL);
    JSON_FOREACH (result, results) {
        const cJSON *comments = json_get(result, "comments");
        const char *standing = result_label(result);
        if (!result_is_graded(result) && !(on_lines && json_first(comments)))
            annotate(out, g_str_equal(standing, "grader_error") ? "error" : "warning",
                     result_id(result), NULL,
                     json_string(json_first(comments), "message", standing));
        JSON_FOREACH (comment, on_lines ? comments : NULL)
            annotate_comment(out, comment);
    }
    return g_string_free(out, false);
}

static const cJSON *lone_result(const cJSON *results)
{
    return cJSON_GetArraySize(results) == 1 ? json_first(results) : NULL;
}

static void append_cell(GString *out, const char *text)
{
    g_autofree char *shortened = text_shorten(text, 200);
    g_autofree char *markdown = text_markdown(shortened);
    g_string_append_printf(out, "| %s ", g_strdelimit(markdown, "|", '/'));
}

static const char *score_text(const cJSON *result)
{
    if (!result_is_graded(result))
        return "not graded";
    return text_intern_printf("%s/%s", text_score(json_number(result, "score", 0)),
                              text_score(json_number(result, "max_score", 0)));
}

char *step_summary(const cJSON *results)
{
    const char *review = json_string(lone_result(results), "review", NULL);
    if (review && strlen(review) < MAX_SUMMARY_BYTES)
        return g_strconcat(review, "\n", NULL);
    if (!json_first(results))
        return g_strdup("Nothing was waiting to be graded.\n");

    GString *out = g_string_new("| Submission | Task | Score | Verdict |\n|---|---|---|---|\n");
    int left = cJSON_GetArraySize(results);
    for (const cJSON *result = json_first(results); result; result = result->next, left--) {
        const size_t length_before = out->len;
        append_cell(out, result_id(result));
        append_cell(out, json_string(result, "task", NULL));
        append_cell(out, score_text(result));
        append_cell(out, json_string(result, "verdict", NULL));
        g_string_append(out, "|\n");
        if (out->len > MAX_SUMMARY_BYTES - ROOM_FOR_LAST_LINE) {
            g_string_truncate(out, length_before);
            break;
        }
    }
    if (left)
        g_string_append_printf(out, "\nAnd %d more.\n", left);
    return g_string_free(out, false);
}

static void append_score(GString *out, const char *name, const cJSON *score)
{
    g_string_append_printf(out, "%s=%s\n", name,
                           cJSON_IsNumber(score) ? text_score(score->valuedouble) : "");
}

char *step_outputs(const cJSON *results)
{
    const cJSON *lone = lone_result(results);
    GString *out = g_string_new(NULL);
    append_score(out, "score", json_get(lone, "score"));
    append_score(out, "max-score", json_get(lone, "max_score"));
    g_autofree char *verdict = g_uri_escape_string(json_string(lone, "verdict", ""), NULL, false);
    g_string_append_printf(out, "verdict=%s\ncount=%d\n", verdict, cJSON_GetArraySize(results));
    return g_string_free(out, false);
}
