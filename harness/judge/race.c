#include "judge/race.h"

#include <math.h>

enum {
    USUAL_LAPS = 3,
};

/* How long to go on for a precise figure, and for a sure grade. */
static const double precision_seconds = 0.17, decision_seconds = 8;

/* Laps that lost more than this share to other programs are trusted less. */
static const double calm = 0.1;

/* A loss shorter than this in all could be one hiccup of the scheduler's. */
static const double convincing_seconds = 0.03;

/* A machine's speed holds for this long. */
static const double fresh_seconds = 0.1;

static Estimate estimate_seconds(const Race *race, bool by_wall)
{
    double samples[RACE_MAX_LAPS];
    for (size_t i = 0; i < race->count; i++)
        samples[i] = race->own[i].seconds / (by_wall ? 1 - race->own[i].disturbance : 1);
    return statistics_estimate(samples, race->count);
}

Estimate race_seconds(const Race *race, double peak_seconds)
{
    const Estimate estimate = estimate_seconds(race, false);
    return estimate.median < peak_seconds ? estimate_seconds(race, true) : estimate;
}

double race_best_calm_seconds(const Race *race)
{
    double best = 0;
    for (size_t i = 0; i < race->count; i++)
        if (race->own[i].disturbance <= calm && (best == 0 || race->own[i].seconds < best))
            best = race->own[i].seconds;
    return best;
}

Estimate race_ratio(const Race *race)
{
    double samples[RACE_MAX_LAPS];
    for (size_t i = 0; i < race->count; i++)
        samples[i] = race->baseline[i].seconds / race->own[i].seconds;
    return statistics_estimate(samples, race->count);
}

static bool was_disturbed(const Race *race)
{
    size_t disturbed = 0;
    for (size_t i = 0; i < race->count; i++)
        disturbed += race->own[i].disturbance > calm || race->baseline[i].disturbance > calm;
    return 2 * disturbed >= race->count;
}

static double doubt_after(double laps, bool is_disturbed)
{
    return 1 + (is_disturbed ? 3.0 : 1.0) / laps;
}

/* Losing a point takes more proof than keeping it, and a few laps can agree by chance. */
bool race_is_decided(const Race *race)
{
    const Estimate ratio = race_ratio(race);
    const double doubt = doubt_after(race->count, was_disturbed(race));
    if (ratio.median >= race->pass_mark)
        return ratio.low > race->pass_mark && ratio.median > race->pass_mark * doubt;
    return ratio.high < race->pass_mark && ratio.median * doubt * doubt < race->pass_mark &&
           estimate_seconds(race, false).median * race->count > convincing_seconds;
}

bool race_is_far_from(double pass_mark, double low, double high, double laps)
{
    const double doubt = doubt_after(laps, true);
    return low > pass_mark * doubt || high * doubt * doubt < pass_mark;
}

bool race_needs_lap(const Race *race, double spent_seconds)
{
    if (race->count == 0)
        return true;
    if (race->count == RACE_MAX_LAPS || race->is_glance)
        return false;
    if (race->count < MAX(USUAL_LAPS, race->least_laps))
        return spent_seconds < decision_seconds / 2 || !race_is_decided(race);
    if (!race_is_decided(race))
        return spent_seconds < decision_seconds || race->count < 2 * USUAL_LAPS;
    if (race->most_laps && race->count >= race->most_laps)
        return false;
    /* From the medians, lest the very lap that spoilt the figure use up the time to mend it. */
    const Estimate ratio = race_ratio(race);
    const double timed_seconds =
        race->count * estimate_seconds(race, false).median * (1 + ratio.median);
    return ratio.spread > race->precision && spent_seconds < 10 * precision_seconds &&
           (timed_seconds < precision_seconds || race->shared_last);
}

bool race_shares_baseline(const Race *race, const Lap *last, double age_seconds)
{
    if (race->least_laps > 0)
        return false;
    if (race->count == 0)
        return last->disturbance <= calm && age_seconds < MAX(fresh_seconds, 3 * last->seconds);
    return race->needs_no_ratio || (race->count % 2 == 1 && !was_disturbed(race) &&
                                    race_ratio(race).median > 2 * race->pass_mark);
}

void race_set_baseline(Race *race, const Lap *lap, bool is_shared)
{
    race->baseline[race->count] = *lap;
    if (race->shared_last && !is_shared) {
        Lap *between = &race->baseline[race->count - 1];
        *between = (Lap){sqrt(between->seconds * lap->seconds),
                         MAX(between->disturbance, lap->disturbance)};
    }
    race->shared_last = is_shared && race->count > 0;
}

bool race_is_too_noisy(const Race *race)
{
    /* A kernel that truly sits at the mark is graded by its median. */
    const Estimate ratio = race_ratio(race);
    return ratio.low < race->pass_mark && race->pass_mark < ratio.high &&
           (was_disturbed(race) || ratio.high > 1.5 * ratio.low);
}
