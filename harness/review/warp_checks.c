#include "review/warp_checks.h"

#include "base/language.h"
#include "review/warp_counts.h"

static const struct {
    const char *name, *title;
} by_rule[WARP_RULES] = {
    [WARP_RULE_UNCOALESCED] = {"coalescing", N_("Coalesced access")},
    [WARP_RULE_BANK_CONFLICT] = {"banks", N_("No bank conflicts")},
    [WARP_RULE_ATOMIC_CONTENTION] = {"atomics", N_("Uncontended atomics")},
    [WARP_RULE_DIVERGENCE] = {"branches", N_("Uniform branches")},
};

bool warp_checks_count(const Rubric *rubric)
{
    FOR_VALUES (const WarpCheck, check, rubric->warps)
        if (check->bound == WARP_MAX_COUNT)
            return true;
    return false;
}

bool warp_check_is_about(const WarpCheck *check, const char *kernel, WarpRule rule)
{
    return check->rule == rule && (!check->kernel || g_str_equal(check->kernel, kernel));
}

bool warp_check_allows_waste(const WarpCheck *check)
{
    return check->bound == WARP_EXEMPT || check->bound == WARP_MIN_RATIO;
}

bool warp_check_is_lost(const Review *review, const WarpCheck *check)
{
    return check->rule == WARP_RULE_UNCOALESCED && check->bound != WARP_MIN_RATIO &&
           review->evidence->estimate && review->evidence->estimate->is_serial;
}

bool warp_check_passes(const Review *review, const WarpCheck *check)
{
    if (check->bound == WARP_EXEMPT)
        return true;
    if (check->kernel && !warp_counts_find(warp_counts_simulated(review), check->kernel))
        return false;
    if (warp_check_is_lost(review, check))
        return false;
    const WarpCount count = warp_counts_total(review, check->kernel, check->rule);
    if (check->bound == WARP_MIN_RATIO)
        return warp_count_ratio(count) >= check->limit;
    return (check->bound == WARP_MAX_COUNT ? count.at_size : warp_count_ratio(count)) <=
           check->limit;
}

static void name_check(cJSON *json, const WarpCheck *check)
{
    const char *prefix = check->bound == WARP_MIN_RATIO   ? "poor-"
                         : check->bound == WARP_MAX_COUNT ? "total-"
                                                          : "";
    json_set_printf(json, "name", "%s%s%s%s", prefix, by_rule[check->rule].name,
                    check->kernel ? ":" : "", check->kernel ?: "");
    const char *title = _(by_rule[check->rule].title);
    if (check->bound == WARP_MIN_RATIO)
        title = _("The slow variant");
    else if (check->bound == WARP_MAX_COUNT && check->rule == WARP_RULE_UNCOALESCED)
        title = _("Memory traffic");
    json_set_string(json, "title", title);
}

double warp_check_add(cJSON *checks, const WarpCheck *check, CheckStatus status)
{
    if (check->points == 0)
        return 0;
    cJSON *json = json_append_object(checks);
    name_check(json, check);
    return check_set_points(json, status, status == CHECK_PASSED ? check->points : 0,
                            check->points);
}
