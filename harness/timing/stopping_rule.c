#include "timing/stopping_rule.h"

#include <math.h>

/* How long to go on for a precise figure, and for a sure grade. */
static const double precision_seconds = 0.17, decision_seconds = 8;

/* Laps that lost more than this share to other programs are trusted less. */
static const double calm = 0.1;

/* A loss shorter than this in all could be one hiccup of the scheduler's. */
static const double convincing_seconds = 0.03;

/* A machine's speed holds for this long. */
static const double fresh_seconds = 0.1;

static Estimate estimate_seconds(const Laps *laps, bool by_wall)
{
    double samples[LAPS_MAX];
    for (size_t i = 0; i < laps->count; i++)
        samples[i] = laps->own[i].seconds / (by_wall ? 1 - laps->own[i].disturbance : 1);
    return statistics_estimate(samples, laps->count);
}

Estimate laps_seconds(const Laps *laps, double peak_seconds)
{
    const Estimate estimate = estimate_seconds(laps, false);
    return estimate.median < peak_seconds ? estimate_seconds(laps, true) : estimate;
}

double laps_best_calm_seconds(const Laps *laps)
{
    double best = 0;
    for (size_t i = 0; i < laps->count; i++)
        if (laps->own[i].disturbance <= calm && (best == 0 || laps->own[i].seconds < best))
            best = laps->own[i].seconds;
    return best;
}

Estimate laps_ratio(const Laps *laps)
{
    double samples[LAPS_MAX];
    for (size_t i = 0; i < laps->count; i++)
        samples[i] = laps->baseline[i].seconds / laps->own[i].seconds;
    return statistics_estimate(samples, laps->count);
}

static bool was_disturbed(const Laps *laps)
{
    size_t disturbed = 0;
    for (size_t i = 0; i < laps->count; i++)
        disturbed += laps->own[i].disturbance > calm || laps->baseline[i].disturbance > calm;
    return 2 * disturbed >= laps->count;
}

static double margin_after(double laps, bool is_disturbed)
{
    return 1 + (is_disturbed ? 3.0 : 1.0) / laps;
}

/* Losing a point takes more proof than keeping it, and a few laps can agree by chance. */
bool laps_is_decided(const Laps *laps)
{
    const Estimate ratio = laps_ratio(laps);
    const double margin = margin_after(laps->count, was_disturbed(laps));
    if (ratio.median >= laps->pass_mark)
        return ratio.low > laps->pass_mark && ratio.median > laps->pass_mark * margin;
    return ratio.high < laps->pass_mark && ratio.median * margin * margin < laps->pass_mark &&
           estimate_seconds(laps, false).median * laps->count > convincing_seconds;
}

bool laps_is_far_from(double pass_mark, double low, double high, double laps)
{
    const double margin = margin_after(laps, true);
    return low > pass_mark * margin || high * margin * margin < pass_mark;
}

bool laps_needs_lap(const Laps *laps, double spent_seconds)
{
    if (laps->count == 0)
        return true;
    if (laps->count == LAPS_MAX || laps->stops_after_one)
        return false;
    if (laps->count < MAX(laps->usual_laps ?: LAPS_USUAL, laps->least_laps))
        return spent_seconds < decision_seconds / 2 || !laps_is_decided(laps);
    if (!laps_is_decided(laps))
        return spent_seconds < decision_seconds || laps->count < 2 * LAPS_USUAL;
    if (laps->most_laps && laps->count >= laps->most_laps)
        return false;
    /* Budget from the median lap, so that one slow lap does not use up the time. */
    const Estimate ratio = laps_ratio(laps);
    const double timed_seconds =
        laps->count * estimate_seconds(laps, false).median * (1 + ratio.median);
    return ratio.spread > laps->precision && spent_seconds < 10 * precision_seconds &&
           (timed_seconds < precision_seconds || laps->shared_last);
}

bool laps_shares_baseline(const Laps *laps, const Lap *last, double age_seconds)
{
    if (laps->least_laps > 0)
        return false;
    if (laps->count == 0)
        return last->disturbance <= calm && age_seconds < MAX(fresh_seconds, 3 * last->seconds);
    return laps->needs_no_ratio || (laps->count % 2 == 1 && !was_disturbed(laps) &&
                                    laps_ratio(laps).median > 2 * laps->pass_mark);
}

void laps_set_baseline(Laps *laps, const Lap *lap, bool is_shared)
{
    laps->baseline[laps->count] = *lap;
    if (laps->shared_last && !is_shared) {
        Lap *between = &laps->baseline[laps->count - 1];
        *between = (Lap){sqrt(between->seconds * lap->seconds),
                         MAX(between->disturbance, lap->disturbance)};
    }
    laps->shared_last = is_shared && laps->count > 0;
}

bool laps_is_too_noisy(const Laps *laps)
{
    /* A kernel that truly sits at the mark is graded by its median. */
    const Estimate ratio = laps_ratio(laps);
    return ratio.low < laps->pass_mark && laps->pass_mark < ratio.high &&
           (was_disturbed(laps) || ratio.high > 1.5 * ratio.low);
}
