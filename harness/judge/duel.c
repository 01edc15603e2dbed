#include "judge/duel.h"

#include <math.h>

#include "base/error.h"
#include "judge/code_hash.h"
#include "judge/listing.h"
#include "judge/turn.h"

enum {
    LAPS_EACH_WAY = 12
};

static char *hash_code(const Candidate *candidate)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < candidate->binaries->len; i++)
        code_hash_add(checksum, candidate->binaries->pdata[i]);
    return g_strdup(g_checksum_get_string(checksum));
}

static GBytes *benchmark_plan(const Candidate *candidate)
{
    return plan_to_bytes(candidate->plans->pdata[lab_benchmark_index(candidate->lab)]);
}

/* Different IR can give the same machine code, and a name can change the machine code's symbols. */
static void compare_code(cJSON *duel, Candidate *old, Candidate *new)
{
    g_autofree char *old_listing = listing_of(old), *new_listing = listing_of(new);
    g_autofree char *old_hash = hash_code(old), *new_hash = hash_code(new);
    json_set_string(old->evidence, "listing", old_listing);
    json_set_string(new->evidence, "listing", new_listing);
    json_set_string(duel, "format", old->lab->device->is_nvidia ? "PTX" : "IR");
    json_set_flag(duel, "same_code",
                  g_str_equal(old_hash, new_hash) ||
                      (old_listing && g_strcmp0(old_listing, new_listing) == 0));
    g_autoptr(GBytes) old_plan = benchmark_plan(old);
    g_autoptr(GBytes) new_plan = benchmark_plan(new);
    json_set_flag(duel, "same_launch", g_bytes_equal(old_plan, new_plan));
}

static bool run_race(Track *track, Candidate *own, Candidate *baseline, Race *race, GError **error)
{
    g_autoptr(cJSON) found = cJSON_CreateObject();
    *race = (Race){.least_laps = LAPS_EACH_WAY, .precision = 1};
    return track_seat_baseline(track, baseline, error) &&
           track_run(track, own, race, found, error) &&
           (json_flag(found, "right") ||
            error_set(error, ERROR_MACHINE, "an output that was right before is wrong now"));
}

/* The two seats of a race meet the cache in different states, so each version takes both. */
static void compare_times(cJSON *duel, Track *track, Candidate *old, Candidate *new)
{
    const Lab *lab = old->lab;
    g_auto(Descriptor) turn G_GNUC_UNUSED = turn_take(lab->device);
    g_autoptr(GError) error = NULL;
    Race olds, news;
    if (!run_race(track, old, new, &olds, &error) || !run_race(track, new, old, &news, &error)) {
        json_set_string(duel, "fault", error->message);
        return;
    }
    const size_t count = MIN(olds.count, news.count);
    double old_seconds[RACE_MAX_LAPS], new_seconds[RACE_MAX_LAPS], speedups[RACE_MAX_LAPS];
    for (size_t i = 0; i < count; i++) {
        old_seconds[i] = sqrt(olds.own[i].seconds * news.baseline[i].seconds);
        new_seconds[i] = sqrt(news.own[i].seconds * olds.baseline[i].seconds);
        speedups[i] = old_seconds[i] / new_seconds[i];
    }
    const Estimate speedup = statistics_estimate(speedups, count);
    cJSON *timing = json_set(duel, "timing", cJSON_CreateObject());
    json_set_string(timing, "shape", lab_problem(lab, lab_benchmark_index(lab))->text);
    json_set_number(timing, "laps", 2 * count);
    json_set_number(timing, "old_seconds", statistics_estimate(old_seconds, count).median);
    json_set_number(timing, "new_seconds", statistics_estimate(new_seconds, count).median);
    json_set_number(timing, "speedup", speedup.median);
    json_set_number(timing, "low", speedup.low);
    json_set_number(timing, "high", speedup.high);
    json_set_number(timing, "resolution", lab->device->facts.is_gpu ? 0.01 : 0.03);
}

static bool is_compiled(const Candidate *candidate)
{
    return candidate->binaries->len &&
           candidate->binaries->len == candidate->submission->units->len;
}

cJSON *duel_run(Bench *bench, Candidate *old, Candidate *new)
{
    cJSON *duel = cJSON_CreateObject();
    if (is_compiled(old) && is_compiled(new))
        compare_code(duel, old, new);
    if (bench && candidate_is_sound(old) && candidate_is_sound(new) &&
        !(json_flag(duel, "same_code") && json_flag(duel, "same_launch")))
        compare_times(duel, bench_track(bench), old, new);
    json_set(duel, "old", g_steal_pointer(&old->evidence));
    json_set(duel, "new", g_steal_pointer(&new->evidence));
    return duel;
}
