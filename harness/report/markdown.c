#include "report/markdown.h"

#include "base/language.h"
#include "base/text.h"
#include "fix/patch.h"
#include "report/figures.h"
#include "review/results.h"

static void append_checks(GString *out, const cJSON *result)
{
    g_string_append_printf(out, "| %s | %s |\n|---|--:|\n", _("Check"), _("Points"));
    JSON_FOREACH (check, json_get(result, "checks")) {
        g_autofree char *title =
            text_markdown(json_string(check, "title", json_string(check, "name", "")));
        const char *mark = json_string_is(check, "status", "passed")   ? "✅"
                           : json_string_is(check, "status", "failed") ? "❌"
                                                                       : "➖";
        g_string_append_printf(out, "| %s %s | %s/%s |\n", mark, title,
                               text_score(json_number(check, "score", 0)),
                               text_score(json_number(check, "max_score", 0)));
    }
}

static void append_figures(GString *out, const cJSON *result)
{
    g_autoptr(GArray) figures = figures_of(result);
    g_string_append(out, figures->len ? "\n" : "");
    FOR_VALUES (const Figure, figure, figures) {
        g_autofree char *value = text_markdown(figure->value);
        g_string_append_printf(out, "- %s: %s\n", figure->label, value);
    }
}

char *markdown_summary(const cJSON *result)
{
    GString *out = g_string_new(NULL);
    g_autofree char *task = text_markdown(json_string(result, "task", ""));
    g_autofree char *summary = text_markdown(json_string(result, "summary", ""));
    g_string_printf(out, "### %s: %s\n", task, summary);
    if (json_get(result, "score"))
        append_checks(g_string_append_c(out, '\n'), result);
    append_figures(out, result);
    if (cJSON_IsFalse(json_get(json_get(result, "environment"), "sandbox")))
        g_string_append_printf(out, "\n%s\n", _("This was run without the sandbox."));
    return g_string_free(out, false);
}

char *markdown_comment(const cJSON *comment)
{
    const char *mark = json_string_is(comment, "severity", "error")     ? "❌"
                       : json_string_is(comment, "severity", "warning") ? "⚠️"
                                                                        : "💡";
    g_autofree char *message = text_markdown(json_string(comment, "message", ""));
    const char *detail = json_string(comment, "detail", NULL);
    g_autofree char *block = detail ? text_markdown_fence(detail, "") : NULL;
    return g_strconcat(mark, " ", message, "\n", block ? "\n" : NULL, block, NULL);
}

char *markdown_fix(const cJSON *fix)
{
    g_autofree char *promise = patch_promise(fix);
    g_autofree char *place =
        g_strdup_printf("%s:%.0f", json_string(fix, "path", ""), json_number(fix, "first_line", 0));
    g_autofree char *code = text_markdown_code(place);
    g_autofree char *block = text_markdown_fence(json_string(fix, "diff", ""), "diff");
    return g_strdup_printf("🔧 %s\n\n%s\n%s", promise, code, block);
}

static void append_place(GString *out, const cJSON *comment)
{
    if (!json_get(comment, "line"))
        return;
    g_autofree char *code = text_markdown_code(result_place(comment));
    g_string_append_printf(out, "\n%s\n", code);
    g_autofree char *excerpt = g_strstrip(g_strdup(json_string(comment, "excerpt", "")));
    g_autofree char *block = text_markdown_fence(excerpt, "c");
    if (*excerpt)
        g_string_append(out, block);
}

void markdown_attach_review(cJSON *result)
{
    g_autofree char *summary = markdown_summary(result);
    g_autoptr(GString) out = g_string_new(summary);
    JSON_FOREACH (comment, json_get(result, "comments")) {
        append_place(out, comment);
        g_autofree char *text = markdown_comment(comment);
        g_string_append_printf(out, "\n%s", text);
        g_autofree char *fix =
            json_get(comment, "fix") ? markdown_fix(json_get(comment, "fix")) : NULL;
        if (fix)
            g_string_append_printf(out, "\n%s", fix);
    }
    json_set_string(result, "review", out->str);
}
