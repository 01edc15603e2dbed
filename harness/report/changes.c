#include "report/changes.h"

#include <math.h>

#include "base/language.h"
#include "base/text.h"
#include "report/figures.h"
#include "review/cuda_words.h"
#include "review/results.h"
#include "task/warp_rubric.h"

enum {
    MAX_DIFF_LINES = 80,
    MAX_LINE_BYTES = 200,
    LABEL_WIDTH = 30
};

G_GNUC_PRINTF(2, 3) static void add_line(GString *out, const char *format, ...)
{
    g_autofree char *line = TEXT_FROM_ARGUMENTS(format);
    g_string_append_printf(out, "%s\n", line);
}

/* By rule, since an edit moves lines and changes figures. */
static void add_missing_rules(GString *out, const char *label, const cJSON *has, const cJSON *lacks)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    JSON_FOREACH (comment, json_get(has, "comments")) {
        const char *rule = json_string(comment, "rule", "");
        if (result_comment(has, rule) == comment && !result_comment(lacks, rule))
            g_string_append_printf(rules, "%s%s", rules->len ? ", " : "", rule);
    }
    if (rules->len)
        add_line(out, "%s %s", label, rules->str);
}

static void add_grade(GString *out, const cJSON *before, const cJSON *after)
{
    if (!json_string_is(after, "summary", json_string(before, "summary", "")))
        add_line(out, "%s → %s", json_string(before, "summary", ""),
                 json_string(after, "summary", ""));
    /* Code that did not run could not have shown its faults. */
    if (json_get(after, "performance") || !json_get(before, "performance"))
        add_missing_rules(out, _("Gone:"), before, after);
    add_missing_rules(out, _("New:"), after, before);
}

char *changes_in_grade(const cJSON *before, const cJSON *after)
{
    GString *out = g_string_new(NULL);
    add_grade(out, before, after);
    if (!out->len)
        add_line(out, "%s", _("The verdict and the kinds of comment are the same."));
    return g_string_free(out, false);
}

static void add_estimate(GString *out, const cJSON *before, const cJSON *after)
{
    const cJSON *old = json_get(before, "estimate"), *new = json_get(after, "estimate");
    const double gain = json_number(old, "seconds", NAN) / json_number(new, "seconds", NAN);
    if (isnan(gain))
        return;
    const char *old_rate = figures_rate(old), *new_rate = figures_rate(new);
    if (g_str_equal(old_rate, new_rate))
        add_line(out, _("Estimate for the %s: still %s."), json_string(new, "device", ""),
                 new_rate);
    else
        add_line(out, _("Estimate for the %s: %s → %s, %.2f times as fast."),
                 json_string(new, "device", ""), old_rate, new_rate, gain);
}

char *changes_in_speed(const cJSON *before, const cJSON *after)
{
    const cJSON *old = json_get(before, "performance"), *new = json_get(after, "performance");
    GString *out = g_string_new(NULL);
    add_estimate(out, before, after);
    if (!old || !new)
        return g_string_free(out, false);
    const char *old_rate = figures_rate(old), *new_rate = figures_rate(new);
    const bool overlap =
        json_number(old, "vs_plain_low", 0) <= json_number(new, "vs_plain_high", 0) &&
        json_number(new, "vs_plain_low", 0) <= json_number(old, "vs_plain_high", 0);
    /* Equal code has one measurement. Its time alone could agree by chance, to four digits. */
    if (cJSON_Compare(old, new, true))
        add_line(out, "%s", _("The compiled code is the same."));
    else if (overlap)
        add_line(out, _("Measured here: %s → %s, which is within the noise."), old_rate, new_rate);
    else
        add_line(out, _("Measured here: %s → %s."), old_rate, new_rate);
    return g_string_free(out, false);
}

static void add_code(GString *out, const cJSON *comparison)
{
    if (!json_get(comparison, "same_code")) {
        add_line(out, "%s",
                 _("The code cannot be compared, since this machine's device has not built both "
                   "versions."));
        return;
    }
    if (json_flag(comparison, "same_code")) {
        add_line(out, "%s",
                 json_flag(comparison, "same_launch")
                     ? _("The compiled code is the same.")
                     : _("The compiled code is the same, but it is launched differently."));
        return;
    }
    add_line(out, "%s", _("The compiled code differs."));
    g_auto(GStrv) lines = g_strsplit_set(json_string(comparison, "code_diff", ""), "\n", -1);
    const guint count = MAX(g_strv_length(lines), 1) - 1;
    if (count)
        add_line(out, "\n--- %s, %s\n+++ %s, %s", json_string(comparison, "code_format", ""),
                 _("old"), json_string(comparison, "code_format", ""), _("new"));
    for (guint i = 0; i < MIN(count, MAX_DIFF_LINES); i++) {
        g_autofree char *line = text_shorten(lines[i], MAX_LINE_BYTES);
        add_line(out, "%s", line);
    }
    if (count > MAX_DIFF_LINES)
        add_line(out, _("… (lines left out: %u; --json has them all)"), count - MAX_DIFF_LINES);
}

/* Over all kernels; negative when none has it. rule is NULL for a key of the kernel itself. */
static double total_of(const cJSON *result, const char *key, const char *rule)
{
    double total = -1;
    JSON_FOREACH (kernel, json_get(result, "kernels")) {
        const cJSON *value = json_get(kernel, key);
        if (rule)
            value = json_get(json_get(json_get(value, "totals"), rule), "cost");
        if (value)
            total = rule ? MAX(total, 0) + value->valuedouble : MAX(total, value->valuedouble);
    }
    return total;
}

static char *in_its_words(const cJSON *comparison, const char *text)
{
    return json_string_is(comparison, "language", "cuda") ? cuda_words_apply(text) : g_strdup(text);
}

static void add_row(GString *table, const cJSON *comparison, const char *label, const char *key,
                    const char *rule)
{
    const double old = total_of(json_get(comparison, "old"), key, rule);
    const double new = total_of(json_get(comparison, "new"), key, rule);
    g_autofree char *words = in_its_words(comparison, label);
    if (old >= 0 && new >= 0 && old + new > 0)
        add_line(table, "  %s%*s %10.0f → %.0f", words,
                 MAX(0, LABEL_WIDTH - (int)g_utf8_strlen(words, -1)), "", old, new);
}

static void add_table(GString *out, const cJSON *comparison, const char *title, GString *table)
{
    g_autofree char *words = in_its_words(comparison, title);
    if (table->len)
        g_string_append_printf(out, "\n%s\n%s", words, table->str);
    g_string_truncate(table, 0);
}

static void add_counts(GString *out, const cJSON *comparison)
{
    static const char *const labels[WARP_RULES] = {
        [WARP_RULE_UNCOALESCED] = N_("Sectors of global memory"),
        [WARP_RULE_BANK_CONFLICT] = N_("Passes over local memory"),
        [WARP_RULE_ATOMIC_CONTENTION] = N_("Atomic turns"),
        [WARP_RULE_DIVERGENCE] = N_("Instructions, unoptimised"),
    };
    g_autoptr(GString) table = g_string_new(NULL);
    for (WarpRule rule = 0; rule < WARP_RULES; rule++)
        add_row(table, comparison, _(labels[rule]), "at_size", rule_name(warp_rule(rule)));
    add_table(out, comparison, _("A GPU's counts for two groups at the timed size:"), table);
    for (WarpRule rule = 0; rule < WARP_RULES; rule++)
        add_row(table, comparison, _(labels[rule]), "simulated", rule_name(warp_rule(rule)));
    add_table(out, comparison, _("A GPU's counts at the simulated sizes:"), table);
    add_row(table, comparison, _("Registers"), "registers", NULL);
    add_row(table, comparison, _("Spilt bytes"), "spill_bytes", NULL);
    add_table(out, comparison, _("For each work-item:"), table);
}

static void add_timing(GString *out, const cJSON *timing)
{
    const double speedup = json_number(timing, "speedup", 1);
    const double low = json_number(timing, "low", 1), high = json_number(timing, "high", 1);
    add_line(out, _("Time at %s: %.3g ms → %.3g ms."), json_string(timing, "shape", ""),
             1e3 * json_number(timing, "old_seconds", 0),
             1e3 * json_number(timing, "new_seconds", 0));
    if (json_string_is(timing, "outcome", "faster"))
        add_line(out, _("The new version is faster: %.2f× (95%% interval %.2f to %.2f)."), speedup,
                 low, high);
    else if (json_string_is(timing, "outcome", "slower"))
        add_line(out, _("The new version is slower: %.2f× (95%% interval %.2f to %.2f)."),
                 1 / speedup, 1 / high, 1 / low);
    else
        add_line(out,
                 _("No measurable difference: %.2f× the speed (95%% interval %.2f to %.2f, and "
                   "%.0f%% can be chance)."),
                 speedup, low, high, 100 * json_number(timing, "resolution", 0));
}

static void add_obstacle(GString *out, const char *version, const cJSON *result)
{
    const cJSON *comment = result_comment(result, NULL);
    if (json_get(result, "estimate") || !comment)
        return;
    g_string_append_printf(out, "%s: ", version);
    if (json_get(comment, "line"))
        g_string_append_printf(out, "%s: ", result_place(comment));
    add_line(out, "%s", json_string(comment, "message", ""));
}

char *changes_compared(const cJSON *comparison)
{
    const cJSON *old = json_get(comparison, "old"), *new = json_get(comparison, "new");
    GString *out = g_string_new(NULL);
    add_code(out, comparison);
    if (!json_flag(comparison, "same_code") || !json_flag(comparison, "same_launch"))
        add_counts(out, comparison);
    g_autoptr(GString) ending = g_string_new(NULL);
    add_obstacle(ending, _("old"), old);
    add_obstacle(ending, _("new"), new);
    add_grade(ending, old, new);
    add_estimate(ending, old, new);
    if (json_get(comparison, "timing"))
        add_timing(ending, json_get(comparison, "timing"));
    if (json_get(comparison, "fault"))
        add_line(ending, _("The timing failed: %s."), json_string(comparison, "fault", ""));
    if (ending->len)
        g_string_append_printf(out, "\n%s", ending->str);
    return g_string_free(out, false);
}
