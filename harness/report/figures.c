#include "report/figures.h"

#include "base/language.h"
#include "base/text.h"
#include "review/performance.h"

/* Three digits, without an exponent. */
static int decimals(double value)
{
    return value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
}

static void append_rate(GString *text, double value, const char *unit)
{
    if (value > 0)
        g_string_append_printf(text, "%s%.*f %s", text->len ? ", " : "", decimals(value), value,
                               unit);
}

static const char *describe_in_metric(const cJSON *performance, double value)
{
    GString *text = g_string_new(NULL);
    if (json_string_is(performance, "metric", "keys_per_s"))
        append_rate(text, value / 1e6, _("million keys/s"));
    else
        append_rate(text, value,
                    json_string_is(performance, "metric", "gflops") ? _("GFlops") : _("GB/s"));
    return text_keep(g_string_free(text, false));
}

const cJSON *figures_deciding(const cJSON *result)
{
    const cJSON *estimate = json_get(result, "estimate");
    return json_flag(estimate, "decides") ? estimate : json_get(result, "performance");
}

const char *figures_rate(const cJSON *performance)
{
    return describe_in_metric(performance,
                              json_number(performance, json_string(performance, "metric", ""), 0));
}

static const char *describe_time(const cJSON *performance)
{
    const double milliseconds = json_number(performance, "seconds", 0) * 1e3;
    const int digits = decimals(milliseconds) + (milliseconds < 0.1);
    g_autofree char *size = g_strdup_printf("n = %.0f", json_number(performance, "n", 0));
    return text_intern_printf(_("%.*f ± %.*f ms at %s"), digits, milliseconds, digits,
                              json_number(performance, "seconds_error", 0) * 1e3,
                              json_string(performance, "shape", size));
}

static const char *describe_rates(const cJSON *performance)
{
    GString *text = g_string_new(NULL);
    append_rate(text, json_number(performance, "keys_per_s", 0) / 1e6, _("million keys/s"));
    append_rate(text, json_number(performance, "gb_per_s", 0), _("GB/s"));
    const double binary = json_number(performance, "gib_per_s", 0);
    if (binary > 0)
        g_string_append_printf(text, " (%.*f %s)", decimals(binary), binary, _("GiB/s"));
    append_rate(text, json_number(performance, "gflops", 0), _("GFlops"));
    return text_keep(g_string_free(text, false));
}

static const char *describe_standing(const cJSON *performance)
{
    const double ratio = json_number(performance, "vs_plain", 0);
    if (!json_get(performance, "of_peak") || !json_get(performance, "peak"))
        return text_intern_printf(_("%.2f× a plain kernel"), ratio);
    const char *peak = describe_in_metric(performance, json_number(performance, "peak", 0));
    const double percent = 100 * json_number(performance, "of_peak", 0);
    return text_intern_printf(_("%.2f× a plain kernel, %.*f%% of this device's peak (%s)"), ratio,
                              percent < 1 ? 2 : 0, percent, peak);
}

static const char *describe_estimate(const cJSON *estimate)
{
    const double ratio = json_number(estimate, "vs_plain", 0);
    const double percent = 100 * json_number(estimate, "of_peak", 0);
    GString *text = g_string_new(NULL);
    g_string_printf(text, _("%s on the %s, %.*f× a plain kernel"), figures_rate(estimate),
                    json_string(estimate, "device", ""), ratio < 0.01 ? 5 : 2, ratio);
    if (percent > 0)
        g_string_append_printf(text, _(", %.*f%% of its peak"), percent < 1 ? 2 : 0, percent);
    return text_keep(g_string_free(text, false));
}

/* Only NVIDIA's compiler tells. */
static const char *describe_registers(const cJSON *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_FOREACH (kernel, json_get(result, "kernels"))
        if (json_get(kernel, "registers"))
            g_string_append_printf(text, "%s%s: %.0f", text->len ? ", " : "",
                                   json_string(kernel, "name", ""),
                                   json_number(kernel, "registers", 0));
    return text->len ? text_keep(text_shorten(text->str, 200)) : NULL;
}

GArray *figures_of(const cJSON *result)
{
    GArray *figures = g_array_new(false, false, sizeof(Figure));
    const cJSON *performance = json_get(result, "performance");
    const cJSON *estimate = json_get(result, "estimate");
    const char *device = json_string(json_get(result, "environment"), "device", "");
    const double transfer = json_number(performance, "transfer_gb_per_s", 0);
    const Figure all[] = {
        {_("Estimate"), estimate ? describe_estimate(estimate) : NULL},
        {_("Limited by"),
         estimate ? performance_limit_name(json_string(estimate, "limited_by", "")) : NULL},
        {_("Measured on"), performance ? text_intern(device) : NULL},
        {_("Time"), performance ? describe_time(performance) : NULL},
        {_("Rate"), performance ? describe_rates(performance) : NULL},
        {_("Compared"), performance ? describe_standing(performance) : NULL},
        {_("To the host"),
         transfer > 0 ? text_intern_printf("%.*f %s", decimals(transfer), transfer, _("GB/s"))
                      : NULL},
        {_("Registers"), describe_registers(result)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].value)
            g_array_append_val(figures, all[i]);
    return figures;
}
