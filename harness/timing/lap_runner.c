#include "timing/lap_runner.h"

#include "base/error.h"
#include "sandbox/usage.h"
#include "timing/fresh_inputs.h"

enum {
    /* A lap may also take this many times the baseline's. */
    LAP_FACTOR = 100,
};

struct LapRunner {
    const Context *context;
    guint problem;
    Dataset *dataset;
    FreshInputs *inputs;
    bool is_spoilt; /* A run ended before its inputs could be checked. */
    Grading *baseline;
    Lap baseline_lap; /* Its last. */
    double baseline_ended;
};

typedef struct {
    Grading *grading;
    guint problem;
    double limit_seconds;
    Lap lap;
} Attempt;

LapRunner *lap_runner_new(const Context *context, GError **error)
{
    g_autoptr(LapRunner) lap_runner = g_new0(LapRunner, 1);
    lap_runner->context = context;
    lap_runner->problem = context_benchmark_index(context);
    lap_runner->dataset =
        dataset_new(context->reference, context_problem(context, lap_runner->problem),
                    context->device->flushes_denormals, error);
    if (!lap_runner->dataset ||
        !(lap_runner->inputs =
              fresh_inputs_new(lap_runner->dataset, context->secret, context->expects_many, error)))
        return NULL;
    return g_steal_pointer(&lap_runner);
}

/* Whatever goes wrong with the baseline, the grading did not do it. */
static bool blame_machine(const GError *cause, GError **error)
{
    return error_set(error, ERROR_MACHINE, "the kernel to compare with failed: %s", cause->message);
}

static void pin_threads(const Grading *grading)
{
    if (grading->context->device->is_pocl)
        process_spread(grading->runner);
}

bool lap_runner_set_baseline(LapRunner *lap_runner, Grading *baseline, GError **error)
{
    pin_threads(baseline);
    lap_runner->baseline = baseline;
    lap_runner->baseline_ended = -G_MAXDOUBLE;
    g_autoptr(GError) cause = NULL;
    return runner_prepare(baseline, lap_runner->problem, lap_runner->dataset->regions, &cause) ||
           blame_machine(cause, error);
}

/* Gives the laps's next lap a baseline. */
static bool run_baseline(LapRunner *lap_runner, Laps *laps, GError **error)
{
    Lap *lap = &lap_runner->baseline_lap;
    const bool is_shared =
        laps_shares_baseline(laps, lap, usage_now() - lap_runner->baseline_ended);
    if (!is_shared) {
        g_autoptr(GError) cause = NULL;
        if (!runner_lap(lap_runner->baseline, lap_runner->problem, RUNNER_TRUSTED_SECONDS, lap,
                        &cause))
            return blame_machine(cause, error);
        lap_runner->baseline_ended = usage_now();
        /* Its answers must not pass for the grading's. Other tasks' rounds poison them anyway. */
        if (lap_runner->context->reference->task->elementwise)
            dataset_poison(lap_runner->dataset);
    }
    laps_set_baseline(laps, lap, is_shared);
    return true;
}

static bool run_attempt(void *user_data, GError **error)
{
    Attempt *attempt = user_data;
    return runner_lap(attempt->grading, attempt->problem, attempt->limit_seconds, &attempt->lap,
                      error);
}

static bool changes_inputs(const Grading *grading)
{
    JSON_FOREACH (found, json_get(grading->evidence, "cases"))
        if (json_get(found, "changed_input"))
            return true;
    return false;
}

/* A sample shows that something is wrong; one plain run shows exactly what. If that run is right,
 * the sample's finding stays: the lap did not do its work. */
static bool explain_wrong(LapRunner *lap_runner, Attempt *attempt, cJSON *found, GError **error)
{
    return dataset_restore(lap_runner->dataset, error) && run_attempt(attempt, error) &&
           dataset_check(lap_runner->dataset, found, error);
}

static bool run_laps(LapRunner *lap_runner, Attempt *attempt, Laps *laps, cJSON *found,
                     GError **error)
{
    Dataset *dataset = lap_runner->dataset;
    const bool samples = lap_runner->context->reference->task->elementwise;
    const bool repairs_each_lap = samples && changes_inputs(attempt->grading);
    /* On a GPU our clock also covers the copies, at a gigabyte a second or better. */
    const double copying =
        plan_total_bytes(attempt->grading->plans->pdata[lap_runner->problem]) / 5e8;
    const double start = usage_now();
    while (!json_get(found, "wrong") && laps_needs_lap(laps, usage_now() - start)) {
        if (!run_baseline(lap_runner, laps, error))
            return false;
        attempt->limit_seconds =
            MAX(LEAST_LAP_LIMIT_SECONDS, LAP_FACTOR * lap_runner->baseline_lap.seconds) +
            (lap_runner->context->device->facts.is_gpu ? copying : 0);
        if (!fresh_inputs_round(lap_runner->inputs, run_attempt, attempt, found, error) ||
            (repairs_each_lap && !dataset_check(dataset, found, error)))
            return false;
        if (!json_get(found, "wrong") &&
            MIN(attempt->lap.seconds, lap_runner->baseline_lap.seconds) <= 0)
            return error_set(error, ERROR_MACHINE, "the device's clock gives a launch no time");
        laps->own[laps->count++] = attempt->lap;
    }
    if (!samples)
        return true;
    return json_get(found, "wrong") ? explain_wrong(lap_runner, attempt, found, error)
                                    : repairs_each_lap || dataset_check(dataset, found, error);
}

static bool reset(LapRunner *lap_runner, const Laps *laps, GError **error)
{
    if (laps->count == 0)
        fresh_inputs_restart(lap_runner->inputs);
    return !lap_runner->is_spoilt || dataset_restore(lap_runner->dataset, error);
}

bool lap_runner_run(LapRunner *lap_runner, Grading *grading, Laps *laps, cJSON *found,
                    GError **error)
{
    Attempt attempt = {.grading = grading, .problem = lap_runner->problem};
    pin_threads(grading);
    const bool finished =
        reset(lap_runner, laps, error) &&
        runner_prepare(grading, lap_runner->problem, lap_runner->dataset->regions, error) &&
        run_laps(lap_runner, &attempt, laps, found, error);
    /* A worker that failed may still be running, with the buffers mapped. */
    if (!finished)
        g_clear_pointer(&grading->runner, process_free);
    const Dataset *dataset = lap_runner->dataset;
    grading->timed_seed = dataset->solution ? dataset->solution->seed : dataset->seed;
    lap_runner->is_spoilt = !finished;
    if (finished)
        json_set_flag(found, "right", !json_get(found, "wrong"));
    return finished;
}

void lap_runner_free(LapRunner *lap_runner)
{
    g_clear_pointer(&lap_runner->inputs, fresh_inputs_free);
    g_clear_pointer(&lap_runner->dataset, dataset_free);
    g_free(lap_runner);
}
