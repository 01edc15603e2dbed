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
    char *(*draw)(const CostExample *example);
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
    FOR_VALUES (const WarpCheck, check, review->task->rubric.warps)
        if (warp_check_is_about(check, kernel, rule) &&
            (warp_check_allows_waste(check) || !warp_check_passes(review, check)))
            return true;
    return false;
}

static bool is_faulty(const CostSite *site, WarpRule rule)
{
    return site && site->rule == rule && site->example &&
           site->regular_requests >= least_share_of_requests * site->requests &&
           site->regular_waste >= rules[rule].least_waste * site->needed;
}

/* The most wasteful faulty site, when the fault is large enough to matter. */
static const CostSite *find_fault(const KernelCosts *entry, WarpRule rule)
{
    const CostSite *worst = NULL;
    double waste = 0, whole = entry->totals[rule].cost;
    if (rule == WARP_RULE_ATOMIC_CONTENTION)
        whole += entry->totals[WARP_RULE_UNCOALESCED].cost;
    FOR_ITEMS (site, entry->sites)
        if (is_faulty(site, rule)) {
            worst = worst ?: site;
            waste += site->regular_waste;
        }
    return waste >= rules[rule].least_share * whole ? worst : NULL;
}

static void append_other_lines(const Review *review, cJSON *comment, const KernelCosts *entry,
                               const CostSite *worst, WarpRule rule)
{
    const SourceLine *first = comment_kernel_line(review, entry->kernel, worst->line);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_ITEMS (site, entry->sites) {
        const SourceLine *place =
            is_faulty(site, rule) ? comment_kernel_line(review, entry->kernel, site->line) : NULL;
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
static bool steps_by_rows(const CostSite *site)
{
    return fabs(site->example->lanes[1] - site->example->lanes[0]) >= site->row_bytes;
}

static cJSON *add_site(Review *review, Severity severity, const KernelCosts *entry,
                       const CostSite *site, WarpRule rule)
{
    const CostExample *example = site->example;
    cJSON *comment = comment_add(review, warp_rule(rule), severity, _(rules[rule].finding),
                                 example->cost, example->needed);
    comment_place(comment, comment_kernel_line(review, entry->kernel, site->line));
    append_other_lines(review, comment, entry, site, rule);
    if (rule == WARP_RULE_BANK_CONFLICT && *site->padded && steps_by_rows(site))
        comment_append(comment, _("Pad the rows by one element, as in `%s`."), site->padded);
    else
        comment_append(comment, "%s", _(rules[rule].cure));
    g_autofree char *picture = rules[rule].draw(example);
    comment_set_detail(comment, picture);
    return comment;
}

/* Sites are listed with the most wasteful first. */
static const CostSite *worst_site(const Review *review, const WarpCheck *check,
                                  const KernelCosts **entry)
{
    const CostSite *worst = NULL;
    FOR_ITEMS (simulated, *warp_counts_simulated(review)) {
        const KernelCosts *counted =
            check->bound == WARP_MAX_COUNT ? simulated : warp_counts_for_ratios(review, simulated);
        FOR_ITEMS (site, counted->sites)
            if (warp_check_is_about(check, counted->kernel, check->rule) &&
                site->rule == check->rule &&
                site->regular_waste > (worst ? worst->regular_waste : 0)) {
                worst = site;
                *entry = counted;
            }
    }
    return worst;
}

static void add_missed_bound(Review *review, const WarpCheck *check)
{
    const Rule name = warp_rule(check->rule);
    const WarpCount count = warp_counts_total(review, check->kernel, check->rule);
    const KernelCosts *entry = NULL;
    const CostSite *site =
        check->bound != WARP_MIN_RATIO ? worst_site(review, check, &entry) : NULL;
    /* A count can be too high with no line at fault, as when nothing is reused. */
    if (check->bound == WARP_MAX_COUNT && !is_faulty(site, check->rule))
        site = NULL;
    cJSON *comment = NULL;
    if (check->kernel && !warp_counts_find(warp_counts_simulated(review), check->kernel)) {
        comment = comment_add(review, name, SEVERITY_ERROR,
                              _("The task measures the kernel `%s`, which is never launched."),
                              check->kernel);
    } else if (warp_check_is_lost(review, check)) {
        site = NULL;
        comment =
            comment_add(review, name, SEVERITY_ERROR,
                        _("Only one work-item of a warp moves data at a time, so a GPU has "
                          "nothing to coalesce. Let 32 neighbouring work-items of a group use "
                          "neighbouring elements together."));
    } else if (check->bound == WARP_MAX_COUNT && site) {
        comment = add_site(review, SEVERITY_ERROR, entry, site, check->rule);
        comment_append(comment, _(rules[check->rule].over_count), count.at_size, check->limit);
    } else if (check->bound == WARP_MAX_COUNT) {
        comment = comment_add(review, name, SEVERITY_ERROR, _(rules[check->rule].over_count),
                              count.at_size, check->limit);
    } else if (check->bound == WARP_MIN_RATIO) {
        comment = comment_add(review, name, SEVERITY_ERROR,
                              _("This kernel is meant to show the slow way, yet on a GPU it costs "
                                "only %.2f times the least needed; the task asks for %g or more."),
                              warp_count_ratio(count), check->limit);
    } else {
        comment = site
                      ? add_site(review, SEVERITY_ERROR, entry, site, check->rule)
                      : comment_add(review, name, SEVERITY_ERROR, "%s", _(rules[check->rule].cure));
        comment_append(comment,
                       _("In all it costs %.2f times the least needed; the task allows %g."),
                       warp_count_ratio(count), check->limit);
    }
    if (!site)
        comment_place(comment, comment_kernel_place(review, check->kernel));
}

static void add_advice(Review *review, const char *kernel)
{
    const KernelCosts *entry = warp_counts_at_size(review, kernel)
                                   ?: warp_counts_find(warp_counts_simulated(review), kernel);
    for (WarpRule rule = 0; entry && rule < WARP_RULES; rule++) {
        const CostSite *site = is_spoken_for(review, kernel, rule) ? NULL : find_fault(entry, rule);
        if (site)
            add_site(review, SEVERITY_WARNING, entry, site, rule);
    }
}

static void add_spill(Review *review, const cJSON *kernel)
{
    if (json_number(kernel, "spill_bytes", 0) == 0)
        return;
    cJSON *comment = comment_add(
        review, RULE_REGISTER_SPILL, SEVERITY_WARNING,
        _("The kernel runs out of registers (it has %.0f), so each work-item spills %.0f bytes to "
          "slow memory. Keep fewer values alive at once: smaller private arrays, less unrolling."),
        json_number(kernel, "registers", 0), json_number(kernel, "spill_bytes", 0));
    comment_place(comment, comment_kernel_place(review, json_string(kernel, "name", "")));
}

bool warp_comments_add(Review *review)
{
    const GArray *checks = review->task->rubric.warps;
    bool missed = false;
    FOR_VALUES (const WarpCheck, check, checks)
        if (warp_counts_simulated(review) && !warp_check_passes(review, check)) {
            add_missed_bound(review, check);
            missed = true;
        }
    g_autoptr(cJSON) kernels = warp_counts_describe(review);
    JSON_FOREACH (kernel, kernels) {
        add_advice(review, json_string(kernel, "name", ""));
        add_spill(review, kernel);
    }
    return missed;
}
