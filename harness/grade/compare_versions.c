#include "grade/compare_versions.h"

#include <math.h>

#include "device/code_hash.h"
#include "grade/benchmark.h"
#include "grade/build.h"
#include "grade/device_check.h"
#include "grade/pipeline.h"
#include "timing/device_lock.h"

enum {
    LAPS_EACH_WAY = 12
};

/* The evidence may come from the cache, which keeps no binaries. */
static void build_again(size_t index, void *gradings)
{
    Grading *grading = ((Grading **)gradings)[index];
    g_autofree char *refusal = NULL;
    if (pipeline_run(grading, STAGE_START_BUILD))
        build_finish(grading, &refusal);
}

static char *listing_of(const Session *session)
{
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_ITEMS (program, session->programs) {
        g_autofree char *listing = session->device->listing_format
                                       ? session->device->driver->listing(session, program->code)
                                       : NULL;
        if (!listing)
            return NULL;
        g_string_append(all, listing);
    }
    return all->len ? g_strdup(all->str) : NULL;
}

/* Different IR can give the same machine code, and a name can change the machine code's symbols. */
static void compare_code(VersionComparison *comparison, Grading *const gradings[2])
{
    char hashes[2][2][65];
    for (int i = 0; i < 2; i++) {
        g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_SHA256);
        g_autoptr(GChecksum) launch = g_checksum_new(G_CHECKSUM_SHA256);
        FOR_ITEMS (program, gradings[i]->runner.programs)
            code_hash_add(code, program->code);
        plan_add_to_key(job_case(&gradings[i]->job, CASE_TIMED)->plan, launch);
        SET_TEXT(hashes[i][0], g_checksum_get_string(code));
        SET_TEXT(hashes[i][1], g_checksum_get_string(launch));
        comparison->listings[i] = listing_of(&gradings[i]->runner);
    }
    char *const *listings = comparison->listings;
    comparison->is_compared = true;
    comparison->format = gradings[0]->context->device->listing_format;
    comparison->same_code = g_str_equal(hashes[0][0], hashes[1][0]) ||
                            (listings[0] && g_strcmp0(listings[0], listings[1]) == 0);
    comparison->same_launch = g_str_equal(hashes[0][1], hashes[1][1]);
}

/* The kernel and its baseline meet the cache in different states, so each version is both in turn.
 */
static void compare_times(VersionComparison *comparison, Grading *old, Grading *new)
{
    const Context *context = old->context;
    g_autoptr(GError) error = NULL;
    g_auto(Descriptor) lock G_GNUC_UNUSED = device_lock_take(context->device);
    Laps olds = {.least_laps = LAPS_EACH_WAY, .precision = 1}, news = olds;
    if (!benchmark_against(old, new, &olds, &error) ||
        !benchmark_against(new, old, &news, &error)) {
        comparison->fault = g_strdup(error->message);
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
    comparison->speedup = (Speedup){
        .laps = 2 * count,
        .old_seconds = statistics_estimate(old_seconds, count).median,
        .new_seconds = statistics_estimate(new_seconds, count).median,
        .speedup = speedup.median,
        .low = speedup.low,
        .high = speedup.high,
        .resolution = context->device->facts.is_gpu ? 0.01 : 0.03,
    };
    SET_TEXT(comparison->speedup.shape, context_timed_problem(context)->text);
}

void compare_versions(Context *context, Submission *const versions[2],
                      VersionComparison *comparison)
{
    Evidence *const *evidence = comparison->evidence;
    for (int i = 0; i < 2; i++)
        if (!evidence[i]->builds.count || evidence_failed_build(evidence[i]))
            return;
    g_autoptr(Grading) old = grading_new(context, versions[0]);
    g_autoptr(Grading) new = grading_new(context, versions[1]);
    Grading *gradings[] = {old, new};
    parallel_for(2, parallel_cores(), build_again, gradings);
    if (session_is_built(&old->runner) && session_is_built(&new->runner))
        compare_code(comparison, gradings);
    const bool wants_times = evidence[0]->timing && evidence[1]->timing &&
                             !(comparison->same_code && comparison->same_launch);
    for (int i = 0; i < 2 && !comparison->fault; i++) {
        const bool is_ready =
            !wants_times || (comparison->is_compared && device_check_start(gradings[i]) &&
                             device_check_first_case(gradings[i]));
        if (gradings[i]->evidence->fault || !is_ready)
            comparison->fault = g_strdup(evidence_objection(gradings[i]->evidence));
    }
    if (wants_times && !comparison->fault)
        compare_times(comparison, old, new);
    /* Its baseline may still be one of these two. */
    benchmark_free_all(context);
}

void version_comparison_clear(VersionComparison *comparison)
{
    for (int i = 0; i < 2; i++) {
        g_clear_pointer(&comparison->evidence[i], evidence_free);
        g_free(comparison->listings[i]);
    }
    g_free(comparison->fault);
}
