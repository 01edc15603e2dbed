#include "grade/compare_versions.h"

#include <math.h>

#include "base/error.h"
#include "device/code_hash.h"
#include "device/listing.h"
#include "timing/device_lock.h"

enum {
    LAPS_EACH_WAY = 12
};

static char *hash_code(const Grading *grading)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < grading->binaries->len; i++)
        code_hash_add(checksum, grading->binaries->pdata[i]);
    return g_strdup(g_checksum_get_string(checksum));
}

static GBytes *benchmark_plan(const Grading *grading)
{
    return plan_to_bytes(grading->plans->pdata[context_benchmark_index(grading->context)]);
}

/* Different IR can give the same machine code, and a name can change the machine code's symbols. */
static void compare_code(cJSON *comparison, Grading *old, Grading *new)
{
    g_autofree char *old_listing = listing_of(old), *new_listing = listing_of(new);
    g_autofree char *old_hash = hash_code(old), *new_hash = hash_code(new);
    json_set_string(old->evidence, "listing", old_listing);
    json_set_string(new->evidence, "listing", new_listing);
    json_set_string(comparison, "format", old->context->device->is_nvidia ? "PTX" : "IR");
    json_set_flag(comparison, "same_code",
                  g_str_equal(old_hash, new_hash) ||
                      (old_listing && g_strcmp0(old_listing, new_listing) == 0));
    g_autoptr(GBytes) old_plan = benchmark_plan(old);
    g_autoptr(GBytes) new_plan = benchmark_plan(new);
    json_set_flag(comparison, "same_launch", g_bytes_equal(old_plan, new_plan));
}

static bool run_race(LapRunner *lap_runner, Grading *own, Grading *baseline, Laps *laps,
                     GError **error)
{
    g_autoptr(cJSON) found = cJSON_CreateObject();
    *laps = (Laps){.least_laps = LAPS_EACH_WAY, .precision = 1};
    return lap_runner_set_baseline(lap_runner, baseline, error) &&
           lap_runner_run(lap_runner, own, laps, found, error) &&
           (json_flag(found, "right") ||
            error_set(error, ERROR_MACHINE, "an output that was right before is wrong now"));
}

/* The two seats of a laps meet the cache in different states, so each version takes both. */
static void compare_times(cJSON *comparison, LapRunner *lap_runner, Grading *old, Grading *new)
{
    const Context *context = old->context;
    g_auto(Descriptor) turn G_GNUC_UNUSED = device_lock_take(context->device);
    g_autoptr(GError) error = NULL;
    Laps olds, news;
    if (!run_race(lap_runner, old, new, &olds, &error) ||
        !run_race(lap_runner, new, old, &news, &error)) {
        json_set_string(comparison, "fault", error->message);
        return;
    }
    const size_t count = MIN(olds.count, news.count);
    double old_seconds[LAPS_MAX], new_seconds[LAPS_MAX], speedups[LAPS_MAX];
    for (size_t i = 0; i < count; i++) {
        old_seconds[i] = sqrt(olds.own[i].seconds * news.baseline[i].seconds);
        new_seconds[i] = sqrt(news.own[i].seconds * olds.baseline[i].seconds);
        speedups[i] = old_seconds[i] / new_seconds[i];
    }
    const Estimate speedup = statistics_estimate(speedups, count);
    cJSON *timing = json_set(comparison, "timing", cJSON_CreateObject());
    json_set_string(timing, "shape",
                    context_problem(context, context_benchmark_index(context))->text);
    json_set_number(timing, "laps", 2 * count);
    json_set_number(timing, "old_seconds", statistics_estimate(old_seconds, count).median);
    json_set_number(timing, "new_seconds", statistics_estimate(new_seconds, count).median);
    json_set_number(timing, "speedup", speedup.median);
    json_set_number(timing, "low", speedup.low);
    json_set_number(timing, "high", speedup.high);
    json_set_number(timing, "resolution", context->device->facts.is_gpu ? 0.01 : 0.03);
}

static bool is_compiled(const Grading *grading)
{
    return grading->binaries->len && grading->binaries->len == grading->submission->units->len;
}

cJSON *compare_versions(Benchmark *benchmark, Grading *old, Grading *new)
{
    cJSON *comparison = cJSON_CreateObject();
    if (is_compiled(old) && is_compiled(new))
        compare_code(comparison, old, new);
    if (benchmark && grading_is_sound(old) && grading_is_sound(new) &&
        !(json_flag(comparison, "same_code") && json_flag(comparison, "same_launch")))
        compare_times(comparison, benchmark_track(benchmark), old, new);
    json_set(comparison, "old", g_steal_pointer(&old->evidence));
    json_set(comparison, "new", g_steal_pointer(&new->evidence));
    return comparison;
}
