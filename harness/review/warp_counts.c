#include "review/warp_counts.h"

#include <math.h>

enum {
    MAX_KERNELS = 32,
    MAX_LINES = 16
};

const CostList *warp_counts_simulated(const Review *review)
{
    const Simulation *simulation = &review->evidence->simulation;
    if (!simulation->summary)
        return NULL;
    /* A recorded plan that was too large to run whole has only its sample. */
    return simulation->is_at_own_size && !simulation->summary->warps.count
               ? &simulation->summary->warps_at_size
               : &simulation->summary->warps;
}

const KernelCosts *warp_counts_find(const CostList *list, const char *kernel)
{
    for (guint i = 0; list && i < list->count; i++)
        if (g_str_equal(list->items[i].kernel, kernel))
            return &list->items[i];
    return NULL;
}

const KernelCosts *warp_counts_at_size(const Review *review, const char *kernel)
{
    const CostSummary *summary = review->evidence->simulation.summary;
    return summary ? warp_counts_find(&summary->warps_at_size, kernel) : NULL;
}

const KernelCosts *warp_counts_for_ratios(const Review *review, const KernelCosts *simulated)
{
    return review->evidence->simulation.is_stretched
               ? warp_counts_at_size(review, simulated->kernel) ?: simulated
               : simulated;
}

/* A grid that stops growing with the size has an atomic outside any loop run less often for each
 * element than the simulation's small sizes show: once for each work-item at most. */
static double turns_saved_at_size(const Review *review, const KernelCosts *entry)
{
    double work_items = INFINITY, saved = 0;
    FOR_ITEMS (items, review->evidence->simulation.work_items)
        work_items = g_str_equal(items->kernel, entry->kernel) ? items->count : work_items;
    FOR_ITEMS (site, entry->sites)
        if (site->is_atomic && !site->may_repeat)
            saved += fmax(0, site->cost - ceil(work_items));
    return saved;
}

WarpCount warp_counts_total(const Review *review, const char *kernel, WarpRule rule)
{
    WarpCount total = {0};
    FOR_ITEMS (entry, *warp_counts_simulated(review)) {
        if (kernel && !g_str_equal(kernel, entry->kernel))
            continue;
        total.at_size +=
            entry->totals[rule].cost -
            (rule == WARP_RULE_ATOMIC_CONTENTION ? turns_saved_at_size(review, entry) : 0);
        total.cost += warp_counts_for_ratios(review, entry)->totals[rule].cost;
        total.needed += warp_counts_for_ratios(review, entry)->totals[rule].needed;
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

static void add_cost(cJSON *json, double cost, double needed)
{
    json_set_number(json, "cost", json_number(json, "cost", 0) + cost);
    json_set_number(json, "needed", json_number(json, "needed", 0) + needed);
}

static cJSON *describe_counts(const Unit *unit, const KernelCosts *entry)
{
    if (!entry)
        return NULL;
    cJSON *json = cJSON_CreateObject(), *totals = json_set(json, "totals", cJSON_CreateObject());
    for (WarpRule rule = 0; rule < WARP_RULES; rule++)
        add_cost(json_set(totals, rule_name(warp_rule(rule)), cJSON_CreateObject()),
                 entry->totals[rule].cost, entry->totals[rule].needed);
    cJSON *lines = json_set(json, "lines", cJSON_CreateArray());
    FOR_ITEMS (site, entry->sites) {
        const SourceLine *place = unit_origin(unit, site->line);
        cJSON *line = place ? line_entry(lines, place, rule_name(warp_rule(site->rule))) : NULL;
        if (line)
            add_cost(line, site->cost, site->needed);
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
    g_auto(GStrv) parts = g_regex_split_simple(pattern, log, G_REGEX_RAW, 0);
    for (size_t i = 0; parts && parts[1] && i < G_N_ELEMENTS(keys); i++)
        json_set_number(json, keys[i], g_ascii_strtod(parts[i + 1], NULL));
}

cJSON *warp_counts_describe(const Review *review)
{
    const Evidence *evidence = review->evidence;
    cJSON *list = cJSON_CreateArray();
    int count = 0;
    FOR_ITEMS (kernel, evidence->kernels) {
        const char *name = kernel->name;
        const KernelCosts *simulated = warp_counts_find(warp_counts_simulated(review), name);
        if (count++ >= MAX_KERNELS && !simulated)
            continue;
        const Unit *unit = comment_kernel_unit(review, name);
        cJSON *json = json_append_object(list);
        json_set_string(json, "name", name);
        json_set(json, "simulated", describe_counts(unit, simulated));
        json_set(json, "at_size", describe_counts(unit, warp_counts_at_size(review, name)));
        if ((guint)kernel->unit < evidence->builds.count)
            add_registers(json, name, evidence->builds.items[kernel->unit].device_log ?: "");
    }
    return list;
}
