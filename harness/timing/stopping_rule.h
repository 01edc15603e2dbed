/* stopping_rule.h: decides how many interleaved laps are enough, and what they say. Nothing here
 * runs. */
#pragma once

#include <stdbool.h>

#include "base/statistics.h"
#include "device/device.h"

enum {
    LAPS_USUAL = 3,
    LAPS_MAX = 60,
};

typedef struct {
    double pass_mark;  /* Of the speed relative to the baseline. */
    double precision;  /* The standard error worth stopping at. */
    size_t usual_laps; /* Enough, if they are clear and precise. Zero means LAPS_USUAL. */
    size_t least_laps; /* To be run if time allows, even once the result is clear. */
    size_t most_laps;  /* Once the result is clear, however rough its figure. May be zero. */
    bool stops_after_one;
    bool needs_no_ratio; /* One lap of the baseline will do, for the time limit. */
    bool shared_last;    /* The last lap went against an earlier one's baseline. */
    size_t count;
    Lap own[LAPS_MAX], baseline[LAPS_MAX];
} Laps;

/* Threads that had to take turns each had the memory bus to themselves, so a disturbed lap can
 * seem faster than the device is. Below peak_seconds, which may be zero, the wall time is given. */
Estimate laps_seconds(const Laps *laps, double peak_seconds);

/* Zero when every lap was disturbed. */
double laps_best_calm_seconds(const Laps *laps);

/* The speed relative to the baseline: above 1 is faster. */
Estimate laps_ratio(const Laps *laps);

/* Whether the laps so far show which side of the pass mark it is on. */
bool laps_is_decided(const Laps *laps);

/* The same for laps that were run for another mark, and of which only the ratio's range is left. */
bool laps_is_far_from(double pass_mark, double low, double high, double count);

/* spent_seconds is the wall time of the laps so far, with their checks. */
bool laps_needs_lap(const Laps *laps, double spent_seconds);

/* Whether the next lap can go against the baseline's last, which ended that long ago: every second
 * one far above the mark, and the first if it closely follows the laps of another kernel. */
bool laps_shares_baseline(const Laps *laps, const Lap *last, double age_seconds);

/* For the next lap. One that shared the baseline's last now goes against the mean of both. */
void laps_set_baseline(Laps *laps, const Lap *lap, bool is_shared);

/* Whether the laps, when they have run out, still cannot tell which side of the mark it is on. */
bool laps_is_too_noisy(const Laps *laps);
