#include "report/digest_view.h"

#include <math.h>

#include "base/language.h"
#include "base/list.h"

enum {
    MAX_MESSAGE = 240,
    MAX_CONTEXT = 160
};

static const struct {
    const char *name;
    guint shown;
    size_t up_to_bytes; /* No more of them are begun past this length. */
} severities[DIAGNOSTIC_SEVERITIES] = {
    [DIAGNOSTIC_ERROR] = {"error", 8, 2000},
    [DIAGNOSTIC_FAILURE] = {"failure", 3, 2400},
    [DIAGNOSTIC_WARNING] = {"warning", 5, 2800},
};

static void append_short(GString *out, const char *before, const char *text, size_t max_bytes)
{
    g_autofree char *line = digest_shorten(text, max_bytes);
    g_string_append_printf(out, "%s%s", before, line);
}

static void append_lines(GString *out, const GPtrArray *lines)
{
    FOR_EACH (const char, line, lines) {
        append_short(out, "    ", line, MAX_CONTEXT);
        g_string_append_c(out, '\n');
    }
}

static void append_headline(GString *out, const Diagnostic *diagnostic)
{
    if (diagnostic->file) {
        append_short(out, "", diagnostic->file, MAX_CONTEXT);
        if (diagnostic->line)
            g_string_append_printf(out, ":%d", diagnostic->line);
        if (diagnostic->column)
            g_string_append_printf(out, ":%d", diagnostic->column);
        g_string_append(out, ": ");
    }
    if (diagnostic->severity != DIAGNOSTIC_FAILURE)
        g_string_append_printf(out, "%s: ", severities[diagnostic->severity].name);
    append_short(out, "", diagnostic->message, MAX_MESSAGE);
    if (diagnostic->count > 1)
        g_string_append_printf(out, " (×%" G_GUINT64_FORMAT ")", diagnostic->count);
    g_string_append_c(out, '\n');
}

/* Returns how many reports it covered. */
static guint64 append_severity(GString *out, const Digest *digest, DiagnosticSeverity severity)
{
    guint64 covered = 0;
    for (guint i = 0, shown = 0; i < digest->diagnostics->len; i++) {
        const Diagnostic *diagnostic = digest->diagnostics->pdata[i];
        if (diagnostic->severity != severity)
            continue;
        if (shown++ == severities[severity].shown || out->len > severities[severity].up_to_bytes)
            break;
        const bool is_first = !out->len;
        append_headline(out, diagnostic);
        if (is_first)
            append_lines(out, diagnostic->context);
        covered += diagnostic->count;
    }
    if (covered)
        g_string_append_c(out, '\n');
    return covered;
}

char *digest_view_text(const Digest *digest)
{
    GString *out = g_string_new(NULL);
    guint64 hidden = 0;
    for (DiagnosticSeverity severity = 0; severity < DIAGNOSTIC_SEVERITIES; severity++) {
        if (severity == DIAGNOSTIC_WARNING && !digest->totals[DIAGNOSTIC_ERROR] && digest->lines) {
            g_string_append_printf(out, "%s\n", _("No compiler error was found. The log ends:"));
            append_lines(out, digest->tail);
            g_string_append_c(out, '\n');
        }
        hidden += digest->totals[severity] - append_severity(out, digest, severity);
    }
    g_string_append_printf(out, _("Lines: %lu. Errors: %lu. Warnings: %lu. Not shown: %lu."),
                           digest->lines, digest->totals[DIAGNOSTIC_ERROR],
                           digest->totals[DIAGNOSTIC_WARNING], hidden);
    g_string_append_c(out, '\n');
    return g_string_free(out, false);
}

cJSON *digest_view_json(const Digest *digest)
{
    cJSON *json = cJSON_CreateObject();
    json_set_number(json, "lines", digest->lines);
    json_set_number(json, "errors", digest->totals[DIAGNOSTIC_ERROR]);
    json_set_number(json, "warnings", digest->totals[DIAGNOSTIC_WARNING]);
    cJSON *list = json_set(json, "diagnostics", cJSON_CreateArray());
    FOR_EACH (const Diagnostic, diagnostic, digest->diagnostics) {
        cJSON *item = json_append_object(list);
        json_set_string(item, "severity", severities[diagnostic->severity].name);
        json_set_string(item, "file", diagnostic->file);
        json_set_number(item, "line", diagnostic->line ?: NAN);
        json_set_number(item, "column", diagnostic->column ?: NAN);
        json_set_string(item, "message", diagnostic->message);
        json_set(item, "context", json_strings(diagnostic->context));
        json_set_number(item, "count", diagnostic->count);
    }
    json_set(json, "tail", json_strings(digest->tail));
    return json;
}
