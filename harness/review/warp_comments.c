#include "review/warp_comments.h"

#include <math.h>

#include "base/language.h"
#include "review/warp_checks.h"
#include "review/warp_counts.h"
#include "review/warp_picture.h"

enum {
    MAX_OTHER_LINES = 6
};

/* A tail or an edge goes wrong in a few warps, and a bad index in most of them. */
static const double least_share_of_requests = 1.0 / 3;

static const struct {
    double least_waste; /* At one site, as a multiple of what it needs. */
    double least_share; /* Of the kernel's whole cost, at all such sites. */
    char *(*draw)(const cJSON *example);
    const char *finding, *cure, *over_count;
} rules[WARP_RULES] = {
    [WARP_RULE_UNCOALESCED] =
        {0.7, 0.1, warp_picture_sectors,
         N_("On a GPU this access is not coalesced: a warp of 32 work-items moves %.0f sectors of "
            "32 bytes where %.0f would do."),
         N_("Let neighbouring work-items in dimension 0 use neighbouring elements, or reorder the "
            "data in local memory."),
         N_("Sectors moved in global memory at the simulated sizes: %.0f; the task allows %.0f. "
            "Load each value once for the whole group and share it in local memory.")},
    [WARP_RULE_BANK_CONFLICT] =
        {0.7, 0.1, warp_picture_banks,
         N_("On a GPU this access has a bank conflict: a warp wants different words from the same "
            "bank of local memory, which takes %.0f passes instead of %.0f."),
         N_("Let neighbouring work-items use neighbouring words, or leave a word unused after "
            "every 32."),
         N_("Passes over local memory at the simulated sizes: %.0f; the task allows %.0f.")},
    [WARP_RULE_ATOMIC_CONTENTION] =
        {7, 0.2, warp_picture_turns,
         N_("On a GPU the work-items of a warp queue for this atomic: they all hit one address, "
            "which takes %.0f turns instead of %.0f."),
         N_("Combine the values without atomics first, in a private variable or by a tree in "
            "local memory, and let one work-item of the group do the atomic."),
         N_("Atomic turns at the simulated sizes: %.0f; the task allows %.0f.")},
    [WARP_RULE_DIVERGENCE] =
        {0, 0.1, warp_picture_ways,
         N_("On a GPU this branch splits a warp, whose work-items then wait for each other: it "
            "takes %.0f instructions where %.0f would do."),
         N_("Let runs of 32 neighbouring work-items go the same way, as `id < half` does and a "
            "test for odd ids does not."),
         N_("Instructions issued at the simulated sizes: %.0f; the task allows %.0f.")},
};

/* A missed bound has had its comment, and an exemption wants none. */
static bool is_spoken_for(const Review *review, const char *kernel, WarpRule rule)
{
    const GArray *checks = review->task->rubric.warps;
    for (guint i = 0; checks && i < checks->len; i++) {
        const WarpCheck *check = &g_array_index(checks, WarpCheck, i);
        if (warp_check_is_about(check, kernel, rule) &&
            (warp_check_allows_waste(check) || !warp_check_passes(review, check)))
            return true;
    }
    return false;
}

static bool is_faulty(const cJSON *site, WarpRule rule)
{
    return json_string_is(site, "rule", warp_rule_name(rule)) && json_get(site, "example") &&
           json_number(site, "regular_requests", 0) >=
               least_share_of_requests * json_number(site, "requests", 0) &&
           json_number(site, "regular_waste", 0) >=
               rules[rule].least_waste * json_number(site, "needed", 0);
}

static double total_cost(const cJSON *entry, WarpRule rule)
{
    return json_number(json_get(json_get(entry, "totals"), warp_rule_name(rule)), "cost", 0);
}

/* The most wasteful faulty site, when the fault is large enough to matter. */
static const cJSON *find_fault(const cJSON *entry, WarpRule rule)
{
    const cJSON *worst = NULL;
    double waste = 0, whole = total_cost(entry, rule);
    if (rule == WARP_RULE_ATOMIC_CONTENTION)
        whole += total_cost(entry, WARP_RULE_UNCOALESCED);
    JSON_FOREACH (site, json_get(entry, "sites"))
        if (is_faulty(site, rule)) {
            worst = worst ?: site;
            waste += json_number(site, "regular_waste", 0);
        }
    return waste >= rules[rule].least_share * whole ? worst : NULL;
}

static const SourceLine *site_place(const Review *review, const cJSON *entry, const cJSON *site)
{
    const Unit *unit = comment_kernel_unit(review, json_string(entry, "kernel", ""));
    return unit_origin(unit, json_number(site, "line", 0));
}

static void append_other_lines(const Review *review, cJSON *comment, const cJSON *entry,
                               const cJSON *worst, WarpRule rule)
{
    const SourceLine *first = site_place(review, entry, worst);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    JSON_FOREACH (site, json_get(entry, "sites")) {
        const SourceLine *place = is_faulty(site, rule) ? site_place(review, entry, site) : NULL;
        if (first && place && place->file == first->file && place->line != first->line &&
            g_hash_table_size(seen) < MAX_OTHER_LINES &&
            g_hash_table_add(seen, GINT_TO_POINTER(place->line)))
            g_string_append_printf(lines, "%s%d", lines->len ? ", " : "", place->line);
    }
    if (lines->len)
        comment_append(comment,
                       ngettext("The same happens on line %s.", "The same happens on lines %s.",
                                MIN(g_hash_table_size(seen), 2)),
                       lines->str);
}

/* Padding rows helps only where neighbouring lanes go down a column. */
static bool steps_by_rows(const cJSON *site)
{
    const cJSON *first = json_first(json_get(json_get(site, "example"), "lanes"));
    return first && first->next &&
           fabs(first->next->valuedouble - first->valuedouble) >= json_number(site, "row_bytes", 0);
}

static cJSON *add_site(Review *review, const char *severity, const cJSON *entry, const cJSON *site,
                       WarpRule rule)
{
    const cJSON *example = json_get(site, "example");
    cJSON *comment =
        comment_add(review, warp_rule_name(rule), severity, _(rules[rule].finding),
                    json_number(example, "cost", 0), json_number(example, "needed", 0));
    comment_place(comment, site_place(review, entry, site));
    append_other_lines(review, comment, entry, site, rule);
    if (rule == WARP_RULE_BANK_CONFLICT && json_get(site, "padded") && steps_by_rows(site))
        comment_append(comment, _("Pad the rows by one element, as in `%s`."),
                       json_string(site, "padded", ""));
    else
        comment_append(comment, "%s", _(rules[rule].cure));
    g_autofree char *picture = rules[rule].draw(example);
    comment_set_detail(comment, picture);
    return comment;
}

/* Sites are listed with the most wasteful first. */
static const cJSON *worst_site(const Review *review, const WarpCheck *check, const cJSON **entry)
{
    const cJSON *worst = NULL;
    JSON_FOREACH (simulated, warp_counts_simulated(review)) {
        const cJSON *candidate =
            check->bound == WARP_MAX_COUNT ? simulated : warp_counts_for_ratios(review, simulated);
        JSON_FOREACH (site, json_get(candidate, "sites"))
            if (warp_check_is_about(check, json_string(candidate, "kernel", ""), check->rule) &&
                json_string_is(site, "rule", warp_rule_name(check->rule)) &&
                json_number(site, "regular_waste", 0) > json_number(worst, "regular_waste", 0)) {
                worst = site;
                *entry = candidate;
            }
    }
    return worst;
}

static void add_missed_bound(Review *review, const WarpCheck *check)
{
    const char *name = warp_rule_name(check->rule);
    const WarpCount count = warp_counts_total(review, check->kernel, check->rule);
    const cJSON *entry = NULL;
    const cJSON *site = check->bound != WARP_MIN_RATIO ? worst_site(review, check, &entry) : NULL;
    /* A count can be too high with no line at fault, as when nothing is reused. */
    if (check->bound == WARP_MAX_COUNT && !is_faulty(site, check->rule))
        site = NULL;
    cJSON *comment = NULL;
    if (check->kernel && !warp_counts_find(warp_counts_simulated(review), check->kernel)) {
        comment = comment_add(review, name, "error",
                              _("The task measures the kernel `%s`, which is never launched."),
                              check->kernel);
    } else if (warp_check_is_lost(review, check)) {
        site = NULL;
        comment =
            comment_add(review, name, "error",
                        _("Only one work-item of a warp moves data at a time, so a GPU has "
                          "nothing to coalesce. Let 32 neighbouring work-items of a group use "
                          "neighbouring elements together."));
    } else if (check->bound == WARP_MAX_COUNT && site) {
        comment = add_site(review, "error", entry, site, check->rule);
        comment_append(comment, _(rules[check->rule].over_count), count.at_size, check->limit);
    } else if (check->bound == WARP_MAX_COUNT) {
        comment = comment_add(review, name, "error", _(rules[check->rule].over_count),
                              count.at_size, check->limit);
    } else if (check->bound == WARP_MIN_RATIO) {
        comment = comment_add(review, name, "error",
                              _("This kernel is meant to show the slow way, yet on a GPU it costs "
                                "only %.2f times the least needed; the task asks for %g or more."),
                              warp_count_ratio(count), check->limit);
    } else {
        comment = site ? add_site(review, "error", entry, site, check->rule)
                       : comment_add(review, name, "error", "%s", _(rules[check->rule].cure));
        comment_append(comment,
                       _("In all it costs %.2f times the least needed; the task allows %g."),
                       warp_count_ratio(count), check->limit);
    }
    if (!site)
        comment_place(comment, comment_kernel_place(review, check->kernel));
}

static void add_advice(Review *review, const char *kernel)
{
    const cJSON *simulation = json_get(review->evidence, "simulation");
    const cJSON *entry = warp_counts_find(json_get(simulation, "warps_at_size"), kernel)
                             ?: warp_counts_find(warp_counts_simulated(review), kernel);
    for (WarpRule rule = 0; rule < WARP_RULES; rule++) {
        const cJSON *site = is_spoken_for(review, kernel, rule) ? NULL : find_fault(entry, rule);
        if (site)
            add_site(review, "warning", entry, site, rule);
    }
}

static void add_spill(Review *review, const cJSON *kernel)
{
    if (json_number(kernel, "spill_bytes", 0) == 0)
        return;
    cJSON *comment = comment_add(
        review, "register-spill", "warning",
        _("The kernel runs out of registers (it has %.0f), so each work-item spills %.0f bytes to "
          "slow memory. Keep fewer values alive at once: smaller private arrays, less unrolling."),
        json_number(kernel, "registers", 0), json_number(kernel, "spill_bytes", 0));
    comment_place(comment, comment_kernel_place(review, json_string(kernel, "name", "")));
}

bool warp_comments_add(Review *review)
{
    const GArray *checks = review->task->rubric.warps;
    bool missed = false;
    for (guint i = 0; checks && warp_counts_simulated(review) && i < checks->len; i++) {
        const WarpCheck *check = &g_array_index(checks, WarpCheck, i);
        if (!warp_check_passes(review, check)) {
            add_missed_bound(review, check);
            missed = true;
        }
    }
    g_autoptr(cJSON) kernels = warp_counts_describe(review);
    JSON_FOREACH (kernel, kernels) {
        add_advice(review, json_string(kernel, "name", ""));
        add_spill(review, kernel);
    }
    return missed;
}
