#include "timing/lap_runner.h"

#include "base/error.h"
#include "sandbox/usage.h"
#include "timing/fresh_inputs.h"

enum {
    /* A lap may also take this many times the baseline's. */
    LAP_FACTOR = 100,
};

/* One session's timed case in these buffers. */
typedef struct {
    Session *session;
    DeviceRun run;
    RunOutcome last;
} Timed;

struct LapRunner {
    Dataset *dataset;
    FreshInputs *inputs;
    bool is_spoilt; /* A run ended before its inputs could be checked. */
    Timed baseline;
    double baseline_ended;
};

LapRunner *lap_runner_new(const Subject *subject, const char *secret, size_t usual_laps,
                          bool is_for_many, GError **error)
{
    g_autoptr(LapRunner) runner = g_new0(LapRunner, 1);
    runner->dataset =
        dataset_new(subject->reference, subject->problem, subject->flushes_denormals, error);
    if (!runner->dataset || !(runner->inputs = fresh_inputs_new(runner->dataset, secret, usual_laps,
                                                                is_for_many, error)))
        return NULL;
    return g_steal_pointer(&runner);
}

static bool prepare(const LapRunner *runner, Session *session, Timed *timed, GError **error)
{
    const JobCase *one = job_case(session->job, CASE_TIMED);
    *timed = (Timed){session, .run = {one->plan, &one->problem, runner->dataset->regions,
                                      DEVICE_TRUSTED_SECONDS, .is_timed = true}};
    return session_prepare(session, &timed->run, error);
}

static bool run_lap(void *user_data, GError **error)
{
    Timed *timed = user_data;
    return session_run(timed->session, &timed->run, &timed->last, error);
}

/* Whatever goes wrong with the baseline, the submission did not do it. */
static bool blame_machine(const GError *cause, GError **error)
{
    return error_set(error, ERROR_MACHINE, "the kernel to compare with failed: %s", cause->message);
}

bool lap_runner_set_baseline(LapRunner *runner, Session *baseline, GError **error)
{
    runner->baseline_ended = -G_MAXDOUBLE;
    g_autoptr(GError) cause = NULL;
    return prepare(runner, baseline, &runner->baseline, &cause) || blame_machine(cause, error);
}

/* Gives the next lap a baseline. */
static bool run_baseline(LapRunner *runner, Laps *laps, GError **error)
{
    const Lap *lap = &runner->baseline.last.lap;
    const bool is_shared = laps_shares_baseline(laps, lap, usage_now() - runner->baseline_ended);
    if (!is_shared) {
        g_autoptr(GError) cause = NULL;
        if (!run_lap(&runner->baseline, &cause))
            return blame_machine(cause, error);
        runner->baseline_ended = usage_now();
        /* Its answers must not pass for the submission's. Other tasks' rounds poison them anyway.
         */
        if (subject_is_elementwise(&runner->dataset->subject))
            dataset_poison(runner->dataset);
    }
    laps_set_baseline(laps, lap, is_shared);
    return true;
}

static bool run_laps(LapRunner *runner, Timed *own, bool changes_inputs, Laps *laps,
                     CaseResult *found, GError **error)
{
    Dataset *dataset = runner->dataset;
    const Lap *baseline = &runner->baseline.last.lap;
    const bool samples = subject_is_elementwise(&dataset->subject);
    const bool repairs_each_lap = samples && changes_inputs;
    /* On a GPU our clock also covers the copies, at a gigabyte a second or better. */
    const double copying =
        own->session->device->facts.is_gpu ? plan_total_bytes(own->run.plan) / 5e8 : 0;
    const double start = usage_now();
    while (!found->wrong.count && laps_needs_lap(laps, usage_now() - start)) {
        if (!run_baseline(runner, laps, error))
            return false;
        own->run.seconds = MAX(LEAST_LAP_LIMIT_SECONDS, LAP_FACTOR * baseline->seconds) + copying;
        if (!fresh_inputs_round(runner->inputs, run_lap, own, found, error) ||
            (repairs_each_lap && !dataset_check(dataset, found, error)))
            return false;
        if (!found->wrong.count && MIN(own->last.lap.seconds, baseline->seconds) <= 0)
            return error_set(error, ERROR_MACHINE, "the device's clock gives a launch no time");
        laps->own[laps->count++] = own->last.lap;
    }
    if (!samples || (repairs_each_lap && !found->wrong.count))
        return true;
    /* A sample shows that something is wrong; one plain run shows exactly what. If that run is
     * right, the sample's finding stays: the lap did not do its work. */
    return (!found->wrong.count || (dataset_restore(dataset, error) && run_lap(own, error))) &&
           dataset_check(dataset, found, error);
}

bool lap_runner_run(LapRunner *runner, Session *session, bool changes_inputs, Laps *laps,
                    CaseResult *found, GError **error)
{
    if (laps->count == 0)
        fresh_inputs_restart(runner->inputs);
    Timed own;
    const bool finished = (!runner->is_spoilt || dataset_restore(runner->dataset, error)) &&
                          prepare(runner, session, &own, error) &&
                          run_laps(runner, &own, changes_inputs, laps, found, error);
    runner->is_spoilt = !finished;
    /* A worker that failed may still be running, with the buffers mapped. */
    if (finished)
        found->is_right = !found->wrong.count;
    else
        session_stop(session);
    return finished;
}

guint64 lap_runner_seed(const LapRunner *runner)
{
    const Dataset *dataset = runner->dataset;
    return dataset->solution ? dataset->solution->seed : dataset->seed;
}

void lap_runner_free(LapRunner *runner)
{
    g_clear_pointer(&runner->inputs, fresh_inputs_free);
    g_clear_pointer(&runner->dataset, dataset_free);
    g_free(runner);
}
