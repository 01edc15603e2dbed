#include "record/host_figures.h"

#include <math.h>
#include <string.h>

#define GIB_PER_GB (1e9 / 0x1p30)
#define ROUGHLY 1.1  /* Lets a course's rounded constants through. */
#define EXACTLY 1e-4 /* Allows for arithmetic in float. */

/* What a printed number stands for, given that its last digit may be rounded or cut. */
typedef struct {
    double low, value, high;
} Span;

typedef struct {
    const char *name;
    double scale;
} NamedUnit;

static const NamedUnit times[] = {{"s", 1},     {"sec", 1},   {"seconds", 1}, {"ms", 1e-3},
                                  {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9},   {0}};
static const NamedUnit rates[] = {{"", 1},       {"GB/s", 1},    {"GiB/s", 1},
                                  {"GFlops", 1}, {"GFlop/s", 1}, {0}};

static const char *parse_span(const char *text, Span *span)
{
    text += strspn(text, " \t");
    const size_t whole = strspn(text, "0123456789");
    const size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    const char *after = text + whole + (text[whole] == '.' ? 1 + decimals : 0);
    char *end;
    const double value = g_ascii_strtod(text, &end);
    if (whole == 0 || !isfinite(value))
        return NULL;
    const double exponent = end > after ? g_ascii_strtod(after + 1, NULL) : 0;
    const double digit = pow(10, exponent - (double)decimals);
    *span = (Span){MAX(0, value - digit), value, value + digit};
    return end;
}

/* Reads "LABEL 1.5 unit" or "LABEL 1.5+-0.1 unit". */
static bool parse_line(const char *line, const char *label, const NamedUnit *units, Span *span)
{
    Span spread;
    const char *rest =
        g_str_has_prefix(line, label) ? parse_span(line + strlen(label), span) : NULL;
    if (rest && g_str_has_prefix(rest, "+-"))
        rest = parse_span(rest + 2, &spread);
    for (; rest && units->name; units++) {
        if (g_ascii_strcasecmp(rest + strspn(rest, " \t"), units->name) != 0)
            continue;
        *span =
            (Span){span->low * units->scale, span->value * units->scale, span->high * units->scale};
        return true;
    }
    return false;
}

typedef struct {
    Span time, rate;
    Span ratio; /* Of the printed rate to the right one in units of 10^9. */
} Printed;

/* The first printed rate, with the time printed last before it. */
static bool find_printed(const char *output, const cJSON *figure, double work, Printed *printed)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    Span time = {0}, span;
    for (char **line = lines; *line; line++) {
        g_strstrip(*line);
        if (parse_line(*line, json_string(figure, "time", ""), times, &span)) {
            time = span;
        } else if (parse_line(*line, json_string(figure, "label", ""), rates, &span)) {
            const double scale = 1e9 / work;
            *printed = (Printed){time,
                                 span,
                                 {span.low * time.low * scale, span.value * time.value * scale,
                                  span.high * time.high * scale}};
            return time.low > 0;
        }
    }
    return false;
}

static bool overlaps(const Span *span, double low, double high)
{
    return span->low <= high && span->high >= low;
}

static bool is_roughly(const Span *ratio, double factor)
{
    return overlaps(ratio, factor * GIB_PER_GB / ROUGHLY, factor * ROUGHLY);
}

static bool is_exactly(const Span *ratio, double factor)
{
    return ratio->high < ratio->low * ROUGHLY &&
           overlaps(ratio, factor * (1 - EXACTLY), factor * (1 + EXACTLY));
}

typedef struct {
    SlipKind kind;
    const char *of; /* NULL for any figure. */
    double factor;
} Slip;

static Slip find_slip(const Span *ratio, const char *of, double amount, const HostWork *work)
{
    if (ratio->value == 0)
        return (Slip){SLIP_ZERO, NULL, 0};
    const double traffic = work->bytes / work->output_bytes;
    const Slip slips[] = {
        {SLIP_ALL_ARRAYS, "output_bytes", traffic},
        {SLIP_ONE_ARRAY, "bytes", 1 / traffic},
        {SLIP_READS_ONLY, "bytes", 1 - 1 / traffic},
        {SLIP_ELEMENTS, "bytes", 0.25},
        {SLIP_ELEMENTS, "output_bytes", 0.25},
        {SLIP_BITS, "bytes", 8},
        {SLIP_BITS, "output_bytes", 8},
        {SLIP_TRUNCATED, NULL, floor(amount / 0x1p30) * 0x1p30 / amount},
        {SLIP_TRUNCATED, NULL, floor(amount / 1e9) * 1e9 / amount},
        {SLIP_BRACKETS, NULL, 0x1p40},
        {SLIP_BRACKETS, NULL, 1e12},
        {SLIP_UNIT, NULL, 0x1p10},
        {SLIP_UNIT, NULL, 0x1p20},
        {SLIP_UNIT, NULL, 0x1p30},
        {SLIP_UNIT, NULL, 0x1p-10},
        {SLIP_TEN_TIMES, NULL, 10},
        {SLIP_TEN_TIMES, NULL, 0.1},
        {SLIP_UNIT, NULL, 1e3},
        {SLIP_UNIT, NULL, 1e6},
        {SLIP_UNIT, NULL, 1e9},
        {SLIP_UNIT, NULL, 1e-3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        if ((!slips[i].of || strcmp(slips[i].of, of) == 0) &&
            (is_exactly(ratio, slips[i].factor) || is_exactly(ratio, slips[i].factor * GIB_PER_GB)))
            return slips[i];
    return (Slip){0};
}

/* The time may be that of all the laps, with or without a first one to warm up. */
static bool is_plausible(const Span *ratio, double laps)
{
    return is_roughly(ratio, 1) || is_roughly(ratio, laps) || is_roughly(ratio, MAX(laps - 1, 1));
}

static Slip confirm(const Printed *first, const Printed *second)
{
    if (overlaps(&first->time, second->time.low, second->time.high))
        return (Slip){0};
    /* A whole number can be a ratio of two lap counts. */
    const double nearest = round(first->ratio.value),
                 in_gib = round(first->ratio.value / GIB_PER_GB);
    const bool may_be_laps = nearest > 4 && (is_exactly(&first->ratio, nearest) ||
                                             is_exactly(&first->ratio, in_gib * GIB_PER_GB));
    if (is_exactly(&first->ratio, second->ratio.value) && !may_be_laps)
        return (Slip){SLIP_FORMULA, NULL, first->ratio.value};
    if (first->rate.value == second->rate.value && !is_roughly(&second->ratio, 1))
        return (Slip){SLIP_CONSTANT, NULL, first->ratio.value};
    return (Slip){0};
}

bool host_figures_review(const cJSON *figures, const HostWork *work, const char *output,
                         const char *second_output, HostFindings *findings)
{
    bool wants_second_run = false;
    JSON_FOREACH (figure, figures) {
        const char *of = json_string(figure, "of", "");
        const bool is_transfer = strcmp(of, "output_bytes") == 0;
        const double amount = is_transfer                ? work->output_bytes
                              : strcmp(of, "bytes") == 0 ? work->bytes
                                                         : work->flops;
        Printed first, second;
        if (amount <= 0 || !find_printed(output, figure, amount, &first) ||
            is_plausible(&first.ratio, is_transfer ? work->reads : work->launches))
            continue;
        Slip slip = find_slip(&first.ratio, of, amount, work);
        if (!slip.kind && second_output && find_printed(second_output, figure, amount, &second))
            slip = confirm(&first, &second);
        wants_second_run |= !slip.kind && !second_output;
        if (!slip.kind)
            continue;
        HostFinding *finding = LIST_ADD(*findings);
        *finding = (HostFinding){RULE_WRONG_FIGURE, .amounts = {slip.factor, amount},
                                 .slip = slip.kind, .counts_flops = strcmp(of, "flops") == 0};
        SET_TEXT(finding->subject, json_string(figure, "label", ""));
    }
    return wants_second_run;
}
