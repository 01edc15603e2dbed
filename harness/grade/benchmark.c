#include "grade/benchmark.h"

#include <math.h>

#include "base/cache.h"
#include "base/error.h"
#include "device/code_hash.h"
#include "grade/build.h"
#include "grade/device_check.h"
#include "timing/device_lock.h"
#include "timing/fresh_inputs.h"
#include "timing/lap_runner.h"

/* A kernel this much faster than the peak suggests that the peak was measured on a busy day. */
static const double suspicious_share_of_peak = 1.15;

typedef struct Benchmark {
    Context *context;
    Problem problem;
    GChecksum *key;
    LapRunner *lap_runner;
    Grading *plain, *tuned;
    Calibration *calibration; /* NULL until it is known. */
    bool has_calibrated;
} Benchmark;

static void benchmark_free(Benchmark *benchmark)
{
    g_clear_pointer(&benchmark->plain, grading_free);
    g_clear_pointer(&benchmark->tuned, grading_free);
    g_clear_pointer(&benchmark->lap_runner, lap_runner_free);
    g_checksum_free(benchmark->key);
    g_free(benchmark->calibration);
    g_free(benchmark);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Benchmark, benchmark_free)

/* A CPU's laps decide no points, so a rough figure will do. Unless the task is elementwise, each
 * lap needs a whole problem solved. */
static Laps plan_laps(const Context *context)
{
    const bool is_elementwise = context->reference->task->elementwise;
    if (context->device->facts.is_gpu)
        return (Laps){.pass_mark = context_pass_mark(context),
                      .precision = 0.002,
                      .usual_laps = LAPS_USUAL,
                      .most_laps = is_elementwise ? 0 : FRESH_INPUTS_KEPT_ROUNDS};
    const size_t usual = is_elementwise ? LAPS_USUAL : 2;
    return (Laps){.pass_mark = context_pass_mark(context),
                  .precision = 0.05,
                  .usual_laps = usual,
                  .most_laps = usual + 2};
}

/* Before blaming any student, see that a right kernel passes here. */
static bool start_plain(Benchmark *benchmark, GError **error)
{
    Grading *plain = benchmark->plain =
        grading_new_reference(benchmark->context, "plain.cl", &benchmark->problem);
    if (plain && build_reference(plain) && device_check_start(plain) &&
        (benchmark->calibration ? device_check_first_case : device_check_cases)(plain))
        return true;
    if (!context_check_machine(0, error))
        return false;
    if (!plain || plain->evidence->fault)
        return error_set(error, ERROR_MACHINE, "%s",
                         plain ? plain->evidence->fault : "the task's own plain.cl cannot be read");
    g_autofree char *output =
        plain->runner.worker ? process_output(plain->runner.worker) : g_strdup("");
    return error_set(error, ERROR_MACHINE, "the task's own plain.cl fails on this device (%s%s%s)",
                     evidence_objection(plain->evidence), *output ? ": " : "", g_strstrip(output));
}

/* No grade rests on the peak, so a tuned.cl that is missing or fails only leaves it out. */
static void start_tuned(Benchmark *benchmark)
{
    Grading *tuned = benchmark->tuned =
        grading_new_reference(benchmark->context, "tuned.cl", &benchmark->problem);
    if (!tuned)
        return;
    tuned->is_tuned = true;
    tuned->has_ended = !build_reference(tuned) || !device_check_start(tuned);
}

enum {
    PART_PLAIN,
    PART_INPUTS,
    PART_TUNED, /* Last, since only a calibration needs it. */
    PART_COUNT,
};

static bool start_part(size_t part, void *user_data, GError **error)
{
    Benchmark *benchmark = user_data;
    const Context *context = benchmark->context;
    if (part == PART_PLAIN)
        return start_plain(benchmark, error);
    if (part == PART_INPUTS)
        return (benchmark->lap_runner =
                    lap_runner_new(&(Subject){context->reference, &benchmark->problem,
                                              context->device->flushes_denormals},
                                   context->secret, plan_laps(context).usual_laps,
                                   context->options.keep_warm, error));
    start_tuned(benchmark);
    return true;
}

/* A class mostly shares one size, so the last benchmark is kept. */
static Benchmark *benchmark_at(Context *context, const Problem *problem, GError **error)
{
    const size_t size = sizeof problem->shape;
    Benchmark **kept =
        &context->benchmarks[memcmp(&problem->shape, &context_timed_problem(context)->shape,
                                    size) != 0];
    if (*kept && memcmp(&(*kept)->problem.shape, &problem->shape, size) == 0)
        return *kept;
    g_clear_pointer(kept, benchmark_free);
    g_autoptr(Benchmark) benchmark = g_new(Benchmark, 1);
    *benchmark = (Benchmark){context, *problem, .key = context_key(context, problem)};
    g_autoptr(cJSON) known = cache_get_json("calibrations", g_checksum_get_string(benchmark->key));
    benchmark->calibration = codec_read_new(&calibration_codec, known);
    if (!parallel_try(known ? PART_TUNED : PART_COUNT, start_part, benchmark, error) ||
        !lap_runner_set_baseline(benchmark->lap_runner, &benchmark->plain->runner, error))
        return NULL;
    return *kept = g_steal_pointer(&benchmark);
}

bool benchmark_prepare(Context *context, GError **error)
{
    return benchmark_at(context, context_timed_problem(context), error);
}

void benchmark_free_all(Context *context)
{
    for (size_t i = 0; i < G_N_ELEMENTS(context->benchmarks); i++)
        g_clear_pointer(&context->benchmarks[i], benchmark_free);
}

/* Returns whether the laps ran and were right. */
static bool run_laps(Benchmark *benchmark, Grading *grading, Laps *laps, CaseResult *found,
                     GError **error)
{
    worker_pool_await_released(benchmark->context->pool);
    bool changes_inputs = false;
    FOR_ITEMS (earlier, grading->evidence->cases)
        changes_inputs |= earlier->changed_input.length > 0;
    const bool ran =
        lap_runner_run(benchmark->lap_runner, &grading->runner, changes_inputs, laps, found, error);
    grading->timed_seed = lap_runner_seed(benchmark->lap_runner);
    return ran && found->is_right;
}

static double measure_transfer(const Benchmark *benchmark)
{
    const guint64 *lengths = benchmark->problem.lengths;
    int largest = 0;
    for (int b = 0; b < benchmark->context->reference->buffer_count; b++)
        largest = lengths[b] >= lengths[largest] ? b : largest;
    const Driver *driver = benchmark->context->device->driver;
    return driver->transfer_rate ? driver->transfer_rate(&benchmark->plain->runner, largest) : 0;
}

/* A peak from a busy machine, or none because tuned.cl failed, serves for this run only. */
static void calibrate(Benchmark *benchmark)
{
    if (!benchmark->tuned)
        start_tuned(benchmark);
    g_autoptr(Grading) tuned = g_steal_pointer(&benchmark->tuned);
    /* Only its best lap counts. */
    Laps laps = {.precision = INFINITY, .needs_no_ratio = true};
    if (tuned && (tuned->has_ended || !run_laps(benchmark, tuned, &laps, &(CaseResult){0}, NULL)))
        laps.count = 0;
    const double calm = laps_best_calm_seconds(&laps);
    const double earlier = benchmark->calibration ? benchmark->calibration->peak_seconds : 0;
    const double peak = calm > 0                                ? MIN(calm, earlier ?: calm)
                        : laps.count && !benchmark->calibration ? laps_seconds(&laps, 0).median
                                                                : earlier;
    g_free(benchmark->calibration);
    benchmark->calibration =
        g_memdup2(&(Calibration){peak, measure_transfer(benchmark)}, sizeof(Calibration));
    benchmark->has_calibrated = true;
    g_autoptr(cJSON) json = codec_write(&calibration_codec, benchmark->calibration);
    if (benchmark->calibration->transfer_bytes_per_second > 0 && (calm > 0 || !tuned))
        cache_put_json("calibrations", g_checksum_get_string(benchmark->key), json);
}

static Measurement *new_timing(Benchmark *benchmark, const Laps *laps)
{
    const double peak = benchmark->calibration->peak_seconds;
    const Estimate seconds = laps_seconds(laps, peak), ratio = laps_ratio(laps);
    if (!benchmark->has_calibrated && peak > suspicious_share_of_peak * seconds.median)
        calibrate(benchmark);
    Measurement timing = {
        .work = benchmark->problem.work,
        .n = benchmark->problem.n,
        .laps = laps->count,
        .seconds = seconds.median,
        .seconds_error = (seconds.high - seconds.low) / 2,
        .vs_plain = ratio.median,
        .vs_plain_low = ratio.low,
        .vs_plain_high = ratio.high,
        .pass_mark = laps->pass_mark,
        .is_on_gpu = benchmark->context->device->facts.is_gpu,
        .calibration = *benchmark->calibration,
    };
    SET_TEXT(timing.shape, benchmark->problem.text);
    return g_memdup2(&timing, sizeof timing);
}

/* Returns whether the laps can go on. */
static bool preview(Benchmark *benchmark, Grading *grading, Laps *laps, CaseResult *found,
                    GError **error)
{
    laps->stops_after_one = true;
    if (!run_laps(benchmark, grading, laps, found, error))
        return false;
    laps->stops_after_one = false;
    /* A preview is corrected if need be, so a clear pass counts even from a disturbed lap. */
    if (laps_ratio(laps).low > laps->pass_mark || laps_is_decided(laps)) {
        const GradeOptions *options = &benchmark->context->options;
        grading->evidence->timing = new_timing(benchmark, laps);
        options->preview(grading->evidence, options->preview_data);
        g_clear_pointer(&grading->evidence->timing, g_free);
    }
    return true;
}

static void measure(Grading *grading, const JobCase *timed, CaseResult *found, GError **error)
{
    Context *context = grading->context;
    Benchmark *benchmark = benchmark_at(context, &timed->problem, error);
    if (!benchmark)
        return;
    g_auto(Descriptor) lock G_GNUC_UNUSED = device_lock_take(context->device);
    if (!benchmark->calibration)
        calibrate(benchmark);
    Laps laps = plan_laps(context);
    if ((context->options.preview && !preview(benchmark, grading, &laps, found, error)) ||
        !run_laps(benchmark, grading, &laps, found, error))
        return;
    if (laps_is_too_noisy(&laps))
        error_set(error, ERROR_MACHINE,
                  "this machine is too busy to tell whether the kernel is fast enough");
    else
        grading->evidence->timing = new_timing(benchmark, &laps);
}

void benchmark_measure(Grading *grading)
{
    const JobCase *timed = job_case(&grading->job, CASE_TIMED);
    g_autoptr(GChecksum) checksum = context_key(grading->context, &timed->problem);
    FOR_ITEMS (program, grading->runner.programs)
        code_hash_add(checksum, program->code);
    plan_add_to_key(timed->plan, checksum);
    const char *key = g_checksum_get_string(checksum);
    Evidence *evidence = grading->evidence;
    CaseResult *found = grading_add_result(grading, timed);
    g_autoptr(Evidence) known = context_cached(grading->context, "measurements", key);
    if (known) {
        *found = known->cases.items[0];
        evidence->timing = g_steal_pointer(&known->timing);
        return;
    }
    g_autoptr(GError) error = NULL;
    measure(grading, timed, found, &error);
    if (error)
        grading_fail(grading, WHILE_RUNNING, timed, error);
    /* The fault may have been the benchmark's own. */
    if (evidence->fault)
        benchmark_free_all(grading->context);
    /* Only a timing is shared: a wrong answer must come with the seed that reproduces it. */
    if (evidence->timing)
        evidence_store("measurements", key,
                       &(Evidence){.cases = {found, 1}, .timing = evidence->timing});
}

void benchmark_try(Grading *grading)
{
    const JobCase *timed = job_case(&grading->job, CASE_TIMED);
    g_autoptr(GError) error = NULL;
    Benchmark *benchmark = benchmark_at(grading->context, &timed->problem, &error);
    g_auto(Descriptor) lock G_GNUC_UNUSED = device_lock_take(grading->context->device);
    if (benchmark)
        run_laps(benchmark, grading, &(Laps){.stops_after_one = true},
                 grading_add_result(grading, timed), &error);
    if (error)
        grading_fail(grading, WHILE_RUNNING, timed, error);
}

bool benchmark_against(Grading *own, Grading *baseline, Laps *laps, GError **error)
{
    Benchmark *benchmark = benchmark_at(own->context, context_timed_problem(own->context), error);
    CaseResult found = {0};
    const bool ran = benchmark &&
                     lap_runner_set_baseline(benchmark->lap_runner, &baseline->runner, error) &&
                     run_laps(benchmark, own, laps, &found, error);
    if (!ran && !*error)
        error_set(error, ERROR_MACHINE, "an output that was right before is wrong now");
    return ran;
}
