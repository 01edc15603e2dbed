#include "report/terminal.h"

#include <unistd.h>

#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "fix/patch.h"
#include "report/figures.h"

enum {
    WIDTH = 88,
    LABEL_WIDTH = 24,
    BAR_WIDTH = 40,
};

#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define CYAN "36"

typedef struct {
    GString *text;
    bool coloured;
} Page;

bool terminal_wants_colour(void)
{
    return isatty(STDOUT_FILENO) && !*(g_getenv("NO_COLOR") ?: "") &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* Everything on the page goes through here, so nothing of a student's can act on the terminal. */
G_GNUC_PRINTF(3, 4) static void put(Page *page, const char *style, const char *format, ...)
{
    g_autofree char *raw = TEXT_FROM_ARGUMENTS(format);
    g_autofree char *safe = text_for_terminal(raw);
    if (style && page->coloured)
        g_string_append_printf(page->text, "\033[%sm%s\033[0m", style, safe);
    else
        g_string_append(page->text, safe);
}

static void put_label(Page *page, const char *style, const char *label, int width)
{
    put(page, style, "%s%*s", label, MAX(1, width - (int)g_utf8_strlen(label, -1)), "");
}

static void put_wrapped(Page *page, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    g_autoptr(GString) line = g_string_new(" ");
    for (char **word = words; *word; word++) {
        if (line->len > 1 && g_utf8_strlen(line->str, -1) + g_utf8_strlen(*word, -1) >= WIDTH) {
            put(page, NULL, "%s\n", line->str);
            g_string_assign(line, " ");
        }
        g_string_append_printf(line, " %s", *word);
    }
    put(page, NULL, "%s\n", line->str);
}

static void put_comment(Page *page, const cJSON *comment)
{
    const int line = json_number(comment, "line", 0);
    if (json_string_is(comment, "severity", "error"))
        put(page, RED, "%s", _("error"));
    else if (json_string_is(comment, "severity", "warning"))
        put(page, YELLOW, "%s", _("warning"));
    else
        put(page, CYAN, "%s", _("note"));
    if (line)
        put(page, BOLD, " %s:%d", json_string(comment, "path", ""), line);
    put(page, DIM, " [%s]", json_string(comment, "rule", ""));
    put(page, NULL, "\n");
    if (*json_string(comment, "excerpt", "")) {
        put(page, DIM, "  %4d │ ", line);
        put(page, NULL, "%s\n", json_string(comment, "excerpt", ""));
    }
    put_wrapped(page, json_string(comment, "message", ""));
    g_auto(GStrv) lines = g_strsplit(json_string(comment, "detail", ""), "\n", -1);
    for (char **detail = lines; *detail; detail++)
        put(page, NULL, "    %s\n", *detail);
    put(page, NULL, "\n");
}

static void put_checks(Page *page, const cJSON *result)
{
    JSON_FOREACH (check, json_get(result, "checks")) {
        const bool passed = json_string_is(check, "status", "passed");
        const bool failed = json_string_is(check, "status", "failed");
        put(page, passed ? GREEN : failed ? RED : DIM, "  %s ", passed ? "✓" : failed ? "✗" : "–");
        put_label(page, NULL, json_string(check, "title", ""), LABEL_WIDTH);
        put(page, NULL, "%s/%s\n", text_score(json_number(check, "score", 0)),
            text_score(json_number(check, "max_score", 0)));
    }
    put(page, NULL, "\n");
}

static void put_bar(Page *page, double share)
{
    const int filled = CLAMP(share * BAR_WIDTH + 0.5, 1, BAR_WIDTH);
    g_autoptr(GString) full = g_string_new(NULL);
    g_autoptr(GString) empty = g_string_new(NULL);
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append(i < filled ? full : empty, i < filled ? "█" : "░");
    put(page, CYAN, "%s", full->str);
    put(page, DIM, "%s", empty->str);
}

static void put_figures(Page *page, const cJSON *result)
{
    g_autoptr(GArray) figures = figures_of(result);
    const cJSON *performance = figures_deciding(result);
    if (json_get(performance, "of_peak")) {
        put(page, NULL, "  ");
        put_bar(page, json_number(performance, "of_peak", 0));
        put(page, BOLD, " %s", figures_rate(performance));
        put(page, NULL, " %s",
            json_get(performance, "decides") ? _("(estimate)") : _("(measured)"));
        put(page, NULL, "\n");
    }
    FOR_VALUES (const Figure, figure, figures) {
        put(page, NULL, "  ");
        put_label(page, DIM, figure->label, LABEL_WIDTH / 2 + 1);
        put(page, NULL, "%s\n", figure->value);
    }
    if (figures->len)
        put(page, NULL, "\n");
}

char *terminal_figures(const cJSON *result, bool coloured)
{
    Page page = {g_string_new(NULL), coloured};
    put_figures(&page, result);
    return g_string_free(page.text, false);
}

char *terminal_fix(const cJSON *fix, bool coloured)
{
    Page page = {g_string_new("\n"), coloured};
    int line = (int)json_number(fix, "first_line", 0);
    put(&page, GREEN, "%s", _("fix"));
    put(&page, BOLD, " %s:%d", json_string(fix, "path", ""), line);
    put(&page, NULL, "\n");
    g_auto(GStrv) lines = g_strsplit(json_string(fix, "diff", ""), "\n", -1);
    for (char **text = lines; *text; text++) {
        if (**text == '+')
            put(&page, DIM, "       │ ");
        else
            put(&page, DIM, "  %4d │ ", line++);
        put(&page, **text == '+' ? GREEN : **text == '-' ? RED : NULL, "%s", *text);
        put(&page, NULL, "\n");
    }
    g_autofree char *promise = patch_promise(fix);
    put_wrapped(&page, promise);
    return g_string_free(page.text, false);
}

char *terminal_report(const cJSON *result, bool coloured)
{
    Page page = {g_string_new(NULL), coloured};
    JSON_FOREACH (comment, json_get(result, "comments"))
        put_comment(&page, comment);
    if (json_get(result, "score"))
        put_checks(&page, result);
    put_figures(&page, result);
    if (cJSON_IsFalse(json_get(json_get(result, "environment"), "sandbox")))
        put(&page, YELLOW, "%s\n", _("This was run without the sandbox."));
    const char *style = json_string_is(result, "verdict", "accepted") ? GREEN
                        : json_number(result, "score", 1) > 0         ? YELLOW
                                                                      : RED;
    put(&page, style, "%s: %s", json_string(result, "task", ""),
        json_string(result, "summary", ""));
    put(&page, NULL, "\n");
    return g_string_free(page.text, false);
}
