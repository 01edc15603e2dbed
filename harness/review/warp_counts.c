#include "review/warp_counts.h"

#include <math.h>

enum {
    MAX_KERNELS = 32,
    MAX_LINES = 16
};

const cJSON *warp_counts_simulated(const Review *review)
{
    return json_get(json_get(review->evidence, "simulation"), "warps");
}

const cJSON *warp_counts_find(const cJSON *list, const char *kernel)
{
    JSON_FOREACH (entry, list)
        if (json_string_is(entry, "kernel", kernel))
            return entry;
    return NULL;
}

const cJSON *warp_counts_for_ratios(const Review *review, const cJSON *simulated)
{
    const cJSON *simulation = json_get(review->evidence, "simulation");
    const cJSON *stretched =
        json_flag(simulation, "is_stretched") ? json_get(simulation, "warps_at_size") : NULL;
    return warp_counts_find(stretched, json_string(simulated, "kernel", "")) ?: simulated;
}

/* A grid that stops growing with the size has an atomic outside any loop run less often for each
 * element than the simulation's small sizes show: once for each work-item at most. */
static double turns_saved_at_size(const Review *review, const cJSON *entry)
{
    const double work_items = json_number(json_get(review->evidence, "work_items"),
                                          json_string(entry, "kernel", ""), INFINITY);
    double saved = 0;
    JSON_FOREACH (site, json_get(entry, "sites"))
        if (json_string_is(site, "action", "atomic") && !json_flag(site, "may_repeat"))
            saved += fmax(0, json_number(site, "cost", 0) - ceil(work_items));
    return saved;
}

WarpCount warp_counts_total(const Review *review, const char *kernel, WarpRule rule)
{
    WarpCount total = {0};
    JSON_FOREACH (entry, warp_counts_simulated(review)) {
        const char *name = json_string(entry, "kernel", "");
        if (kernel && !g_str_equal(kernel, name))
            continue;
        const cJSON *count = json_get(json_get(entry, "totals"), warp_rule_name(rule));
        total.at_size +=
            json_number(count, "cost", 0) -
            (rule == WARP_RULE_ATOMIC_CONTENTION ? turns_saved_at_size(review, entry) : 0);
        count = json_get(json_get(warp_counts_for_ratios(review, entry), "totals"),
                         warp_rule_name(rule));
        total.cost += json_number(count, "cost", 0);
        total.needed += json_number(count, "needed", 0);
    }
    return total;
}

double warp_count_ratio(WarpCount count)
{
    return count.needed > 0 ? count.cost / count.needed : 1;
}

static cJSON *line_entry(cJSON *lines, const SourceLine *place, const char *rule)
{
    for (cJSON *line = lines->child; line; line = line->next)
        if (json_number(line, "line", 0) == place->line && json_string_is(line, "rule", rule) &&
            json_string_is(line, "path", place->file->path))
            return line;
    if (cJSON_GetArraySize(lines) == MAX_LINES)
        return NULL;
    cJSON *line = json_append_object(lines);
    json_set_string(line, "path", place->file->path);
    json_set_number(line, "line", place->line);
    json_set_string(line, "rule", rule);
    return line;
}

static cJSON *describe_counts(const Unit *unit, const cJSON *entry)
{
    if (!entry)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_set_copy(json, "totals", json_get(entry, "totals"));
    cJSON *lines = json_set(json, "lines", cJSON_CreateArray());
    JSON_FOREACH (site, json_get(entry, "sites")) {
        const SourceLine *place = unit_origin(unit, json_number(site, "line", 0));
        cJSON *line = place ? line_entry(lines, place, json_string(site, "rule", "")) : NULL;
        if (!line)
            continue;
        json_set_number(line, "cost", json_number(line, "cost", 0) + json_number(site, "cost", 0));
        json_set_number(line, "needed",
                        json_number(line, "needed", 0) + json_number(site, "needed", 0));
    }
    return json;
}

/* From what NVIDIA's assembler prints under -cl-nv-verbose. */
static void add_registers(cJSON *json, const char *kernel, const char *log)
{
    static const char *const keys[] = {"stack_bytes", "spill_bytes", "registers"};
    if (!strstr(log, "Function properties for "))
        return;
    g_autofree char *name = g_regex_escape_string(kernel, -1);
    g_autofree char *pattern =
        g_strdup_printf("Function properties for %s\\n\\D*(\\d+) bytes stack frame, (\\d+) bytes "
                        "spill stores.*\\n.*Used (\\d+) registers",
                        name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!regex || !g_regex_match(regex, log, 0, &match))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        json_set_number(json, keys[i], g_ascii_strtod(digits, NULL));
    }
}

cJSON *warp_counts_describe(const Review *review)
{
    const cJSON *simulation = json_get(review->evidence, "simulation");
    cJSON *list = cJSON_CreateArray();
    int count = 0;
    JSON_FOREACH (kernel, json_get(review->evidence, "kernels")) {
        const char *name = json_string(kernel, "name", "");
        const cJSON *simulated = warp_counts_find(json_get(simulation, "warps"), name);
        const cJSON *at_size = warp_counts_find(json_get(simulation, "warps_at_size"), name);
        if (count++ >= MAX_KERNELS && !simulated)
            continue;
        const Unit *unit = comment_kernel_unit(review, name);
        cJSON *json = json_append_object(list);
        json_set_string(json, "name", name);
        json_set(json, "simulated", describe_counts(unit, simulated));
        json_set(json, "at_size", describe_counts(unit, at_size));
        const cJSON *build = cJSON_GetArrayItem(json_get(review->evidence, "builds"),
                                                json_number(kernel, "unit", 0));
        add_registers(json, name, json_string(build, "device_log", ""));
    }
    return list;
}
