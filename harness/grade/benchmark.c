#include "grade/benchmark.h"

#include <math.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "device/code_hash.h"
#include "grade/blame.h"
#include "grade/build.h"
#include "grade/planning.h"
#include "timing/device_lock.h"
#include "timing/fresh_inputs.h"
#include "timing/lap_runner.h"

/* A grading this much faster than the peak suggests that the peak was measured on a busy day. */
static const double suspicious_share_of_peak = 1.15;

/* One of the task's own kernels. */
typedef struct {
    Submission *submission;
    Grading *grading;
} Entrant;

struct Benchmark {
    Context *context;
    LapRunner *lap_runner;
    Entrant plain, tuned;
    cJSON *calibration; /* {peak_seconds, transfer_bytes_per_second}; NULL until it is known. */
    bool has_calibrated;
};

static void entrant_clear(Entrant *entrant)
{
    g_clear_pointer(&entrant->grading, grading_free);
    g_clear_pointer(&entrant->submission, submission_free);
}

static bool entrant_start(Entrant *entrant, Context *context, const char *name)
{
    g_autofree char *path = g_build_filename(context->task->reference_folder, name, NULL);
    entrant->submission = submission_from_file(name, path, (const char *[]){NULL});
    Grading *grading = entrant->grading = grading_new(context, entrant->submission);
    grading->is_reference = g_str_equal(name, "tuned.cl");
    if (entrant->submission->state != SUBMISSION_READY || !planning_run(grading))
        return false;
    g_clear_pointer(&grading->planner, process_free);
    runner_open_ahead(grading);
    return build_trusted(grading) && runner_start(grading);
}

static bool refuse_plain(const Benchmark *benchmark, GError **error)
{
    const Grading *plain = benchmark->plain.grading;
    const char *fault = json_string(plain->evidence, "fault", NULL);
    if (!blame_check_machine(0, error))
        return false;
    if (fault)
        return error_set(error, ERROR_MACHINE, "%s", fault);
    g_autofree char *output = plain->runner ? process_output(plain->runner) : g_strdup("");
    return error_set(error, ERROR_MACHINE, "the task's own plain.cl fails on this device (%s%s%s)",
                     blame_objection(plain->evidence), *output ? ": " : "", g_strstrip(output));
}

typedef enum {
    PART_PLAIN,
    PART_TRACK,
    PART_TUNED, /* Last, since only a calibration needs it. */
    PART_COUNT,
} Part;

/* Before blaming any student, see that a right kernel passes here. */
static bool start_plain(Benchmark *benchmark, GError **error)
{
    return (entrant_start(&benchmark->plain, benchmark->context, "plain.cl") &&
            (benchmark->calibration ? runner_check_first_case
                                    : runner_check_cases)(benchmark->plain.grading)) ||
           refuse_plain(benchmark, error);
}

static bool start_part(size_t part, void *user_data, GError **error)
{
    Benchmark *benchmark = user_data;
    if (part == PART_PLAIN)
        return start_plain(benchmark, error);
    if (part == PART_TRACK)
        return (benchmark->lap_runner = lap_runner_new(benchmark->context, error));
    entrant_start(&benchmark->tuned, benchmark->context, "tuned.cl");
    return true;
}

Benchmark *benchmark_new(Context *context, GError **error)
{
    g_autoptr(Benchmark) benchmark = g_new0(Benchmark, 1);
    benchmark->context = context;
    benchmark->calibration = cache_get_json("calibrations", context->fingerprint);
    if (!parallel_try(benchmark->calibration ? PART_TUNED : PART_COUNT, start_part, benchmark,
                      error) ||
        !lap_runner_set_baseline(benchmark->lap_runner, benchmark->plain.grading, error))
        return NULL;
    return g_steal_pointer(&benchmark);
}

static double measure_transfer(const Benchmark *benchmark)
{
    const Context *context = benchmark->context;
    const guint64 *lengths = context_problem(context, context_benchmark_index(context))->lengths;
    int largest = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        largest = lengths[b] >= lengths[largest] ? b : largest;
    g_autoptr(Message) request = message_new("transfer");
    json_set_number(request->json, "buffer", largest);
    Process *runner = benchmark->plain.grading->runner;
    g_autoptr(Message) reply = process_call(runner, request, LIMITS_TRUSTED, NULL);
    return reply && process_pause(runner, NULL) ? json_number(reply->json, "bytes_per_second", 0)
                                                : 0;
}

/* No grade rests on the peak, so a tuned.cl that is missing or fails only leaves it out. */
static Laps laps_tuned(Benchmark *benchmark)
{
    if (!benchmark->tuned.grading)
        start_part(PART_TUNED, benchmark, NULL);
    /* Only its best lap counts. */
    Laps laps = {.precision = INFINITY, .needs_no_ratio = true};
    g_autoptr(cJSON) found = cJSON_CreateObject();
    const bool ran =
        grading_is_sound(benchmark->tuned.grading) &&
        lap_runner_run(benchmark->lap_runner, benchmark->tuned.grading, &laps, found, NULL);
    entrant_clear(&benchmark->tuned);
    return ran && json_flag(found, "right") ? laps : (Laps){0};
}

/* A peak from a busy machine, or none because tuned.cl failed, serves for this run only. */
static void calibrate(Benchmark *benchmark)
{
    const Laps laps = laps_tuned(benchmark);
    const double transfer = measure_transfer(benchmark), calm = laps_best_calm_seconds(&laps);
    const double earlier = json_number(benchmark->calibration, "peak_seconds", INFINITY);
    const double peak = calm > 0                                ? MIN(calm, earlier)
                        : laps.count && !benchmark->calibration ? laps_seconds(&laps, 0).median
                                                                : earlier;
    cJSON_Delete(benchmark->calibration);
    benchmark->calibration = cJSON_CreateObject();
    json_set_number(benchmark->calibration, "peak_seconds", peak);
    json_set_number(benchmark->calibration, "transfer_bytes_per_second", transfer);
    benchmark->has_calibrated = true;
    g_autofree char *tuned =
        g_build_filename(benchmark->context->task->reference_folder, "tuned.cl", NULL);
    if (transfer > 0 && (calm > 0 || !g_file_test(tuned, G_FILE_TEST_EXISTS)))
        cache_put_json("calibrations", benchmark->context->fingerprint, benchmark->calibration);
}

static void add_timing(Benchmark *benchmark, cJSON *evidence, const Laps *laps)
{
    const double peak = json_number(benchmark->calibration, "peak_seconds", 0);
    const Estimate seconds = laps_seconds(laps, peak), ratio = laps_ratio(laps);
    if (!benchmark->has_calibrated && peak > suspicious_share_of_peak * seconds.median)
        calibrate(benchmark);

    const Problem *problem =
        context_problem(benchmark->context, context_benchmark_index(benchmark->context));
    cJSON *timing = json_set(evidence, "timing", cJSON_Duplicate(benchmark->calibration, true));
    json_set_string(timing, "shape", problem->text);
    json_set_flag(timing, "is_on_gpu", benchmark->context->device->facts.is_gpu);
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"n", problem->n},
        {"bytes", problem->work.bytes},
        {"flops", problem->work.flops},
        {"keys", problem->work.keys},
        {"laps", laps->count},
        {"seconds", seconds.median},
        {"seconds_error", (seconds.high - seconds.low) / 2},
        {"vs_plain", ratio.median},
        {"vs_plain_low", ratio.low},
        {"vs_plain_high", ratio.high},
        {"pass_mark", laps->pass_mark},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        json_set_number(timing, figures[i].key, figures[i].value);
}

/* Returns whether the laps can go on. */
static bool glance(Benchmark *benchmark, Grading *grading, Laps *laps, cJSON *found, GError **error)
{
    laps->is_glance = true;
    if (!lap_runner_run(benchmark->lap_runner, grading, laps, found, error) ||
        !json_flag(found, "right"))
        return false;
    laps->is_glance = false;
    /* A preview is corrected if need be, so a clear pass counts even from a disturbed lap. */
    if (laps_ratio(laps).low > laps->pass_mark || laps_is_decided(laps)) {
        g_autoptr(cJSON) evidence = cJSON_Duplicate(grading->evidence, true);
        add_timing(benchmark, evidence, laps);
        benchmark->context->preview(evidence, benchmark->context->preview_data);
    }
    return true;
}

static void run(Benchmark *benchmark, Grading *grading, cJSON *found)
{
    const Context *context = benchmark->context;
    g_auto(Descriptor) turn G_GNUC_UNUSED = device_lock_take(context->device);
    if (!benchmark->calibration)
        calibrate(benchmark);
    Laps laps = {.pass_mark = context_pass_mark(context),
                 .precision = context->device->facts.is_gpu ? 0.002 : 0.012,
                 .most_laps = context->reference->task->elementwise ? 0 : FRESH_INPUTS_KEPT_ROUNDS};
    g_autoptr(GError) error = NULL;
    if ((!context->preview || glance(benchmark, grading, &laps, found, &error)) &&
        lap_runner_run(benchmark->lap_runner, grading, &laps, found, &error) &&
        json_flag(found, "right")) {
        if (laps_is_too_noisy(&laps))
            error_set(&error, ERROR_MACHINE,
                      "this machine is too busy to tell whether the kernel is fast enough");
        else
            add_timing(benchmark, grading->evidence, &laps);
    }
    if (error)
        grading_fail_run(grading, context_benchmark_index(context), error);
}

static char *code_key(const Grading *grading)
{
    g_autoptr(GChecksum) key = context_key(grading->context);
    for (guint i = 0; i < grading->binaries->len; i++)
        code_hash_add(key, grading->binaries->pdata[i]);
    plan_add_to_key(grading->plans->pdata[context_benchmark_index(grading->context)], key);
    return g_strdup(g_checksum_get_string(key));
}

cJSON *benchmark_cached(const Context *context, const char *shelf, const char *key)
{
    g_autoptr(cJSON) known = context->reads_cache ? cache_get_json(shelf, key) : NULL;
    const cJSON *timing = json_get(known, "timing");
    const double mark = context_pass_mark(context);
    const bool decides = !timing || json_number(timing, "pass_mark", NAN) == mark ||
                         laps_is_far_from(mark, json_number(timing, "vs_plain_low", 0),
                                          json_number(timing, "vs_plain_high", INFINITY),
                                          json_number(timing, "laps", 1));
    return decides ? g_steal_pointer(&known) : NULL;
}

void benchmark_try(Benchmark *benchmark, Grading *grading)
{
    const guint problem = context_benchmark_index(benchmark->context);
    g_auto(Descriptor) turn G_GNUC_UNUSED = device_lock_take(benchmark->context->device);
    Laps laps = {.is_glance = true};
    g_autoptr(GError) error = NULL;
    if (!lap_runner_run(benchmark->lap_runner, grading, &laps, grading_add_case(grading, problem),
                        &error))
        grading_fail_run(grading, problem, error);
}

void benchmark_measure(Benchmark *benchmark, Grading *grading)
{
    g_autofree char *key = code_key(grading);
    cJSON *evidence = grading->evidence;
    g_autoptr(cJSON) known = benchmark_cached(benchmark->context, "measurements", key);
    if (known) {
        cJSON_AddItemToArray(json_get(evidence, "cases"),
                             cJSON_DetachItemFromObject(known, "case"));
        json_set_copy(evidence, "timing", json_get(known, "timing"));
        return;
    }
    cJSON *found = grading_add_case(grading, context_benchmark_index(benchmark->context));
    run(benchmark, grading, found);
    /* Only a timing is shared: a wrong answer must come with the seed that reproduces it. */
    if (!json_get(evidence, "timing"))
        return;
    known = cJSON_CreateObject();
    json_set_copy(known, "case", found);
    json_set_copy(known, "timing", json_get(evidence, "timing"));
    cache_put_json("measurements", key, known);
}

LapRunner *benchmark_track(Benchmark *benchmark)
{
    return benchmark->lap_runner;
}

void benchmark_free(Benchmark *benchmark)
{
    entrant_clear(&benchmark->plain);
    entrant_clear(&benchmark->tuned);
    g_clear_pointer(&benchmark->lap_runner, lap_runner_free);
    cJSON_Delete(benchmark->calibration);
    g_free(benchmark);
}
