#include "judge/track.h"

#include "base/error.h"
#include "sandbox/usage.h"
#include "task/challenge.h"

enum {
    /* A lap may also take this many times the baseline's. */
    LAP_FACTOR = 100,
};

struct Track {
    const Lab *lab;
    guint problem;
    Dataset *dataset;
    Challenge *challenge;
    bool is_spoilt; /* A run ended before its inputs could be checked. */
    Candidate *baseline;
    Lap baseline_lap; /* Its last. */
    double baseline_ended;
};

typedef struct {
    Candidate *candidate;
    guint problem;
    double limit_seconds;
    Lap lap;
} Attempt;

Track *track_new(const Lab *lab, GError **error)
{
    g_autoptr(Track) track = g_new0(Track, 1);
    track->lab = lab;
    track->problem = lab_benchmark_index(lab);
    track->dataset = dataset_new(lab->reference, lab_problem(lab, track->problem),
                                 lab->device->flushes_denormals, error);
    if (!track->dataset ||
        !(track->challenge = challenge_new(track->dataset, lab->secret, lab->expects_many, error)))
        return NULL;
    return g_steal_pointer(&track);
}

/* Whatever goes wrong with the baseline, the candidate did not do it. */
static bool blame_machine(const GError *cause, GError **error)
{
    return error_set(error, ERROR_MACHINE, "the kernel to compare with failed: %s", cause->message);
}

static void pin_threads(const Candidate *candidate)
{
    if (candidate->lab->device->is_pocl)
        process_spread(candidate->runner);
}

bool track_seat_baseline(Track *track, Candidate *baseline, GError **error)
{
    pin_threads(baseline);
    track->baseline = baseline;
    track->baseline_ended = -G_MAXDOUBLE;
    g_autoptr(GError) cause = NULL;
    return runner_prepare(baseline, track->problem, track->dataset->regions, &cause) ||
           blame_machine(cause, error);
}

/* Gives the race's next lap a baseline. */
static bool run_baseline(Track *track, Race *race, GError **error)
{
    Lap *lap = &track->baseline_lap;
    const bool is_shared = race_shares_baseline(race, lap, usage_now() - track->baseline_ended);
    if (!is_shared) {
        g_autoptr(GError) cause = NULL;
        if (!runner_lap(track->baseline, track->problem, RUNNER_TRUSTED_SECONDS, lap, &cause))
            return blame_machine(cause, error);
        track->baseline_ended = usage_now();
        /* Its answers must not pass for the candidate's. Other tasks' rounds poison them anyway. */
        if (track->lab->reference->task->elementwise)
            dataset_poison(track->dataset);
    }
    race_set_baseline(race, lap, is_shared);
    return true;
}

static bool run_attempt(void *context, GError **error)
{
    Attempt *attempt = context;
    return runner_lap(attempt->candidate, attempt->problem, attempt->limit_seconds, &attempt->lap,
                      error);
}

static bool changes_inputs(const Candidate *candidate)
{
    JSON_FOREACH (found, json_get(candidate->evidence, "cases"))
        if (json_get(found, "changed_input"))
            return true;
    return false;
}

/* A sample shows that something is wrong; one plain run shows exactly what. If that run is right,
 * the sample's finding stays: the lap did not do its work. */
static bool explain_wrong(Track *track, Attempt *attempt, cJSON *found, GError **error)
{
    return dataset_restore(track->dataset, error) && run_attempt(attempt, error) &&
           dataset_check(track->dataset, found, error);
}

static bool run_laps(Track *track, Attempt *attempt, Race *race, cJSON *found, GError **error)
{
    Dataset *dataset = track->dataset;
    const bool samples = track->lab->reference->task->elementwise;
    const bool repairs_each_lap = samples && changes_inputs(attempt->candidate);
    /* On a GPU our clock also covers the copies, at a gigabyte a second or better. */
    const double copying = plan_total_bytes(attempt->candidate->plans->pdata[track->problem]) / 5e8;
    const double start = usage_now();
    while (!json_get(found, "wrong") && race_needs_lap(race, usage_now() - start)) {
        if (!run_baseline(track, race, error))
            return false;
        attempt->limit_seconds = MAX(TRACK_LAP_SECONDS, LAP_FACTOR * track->baseline_lap.seconds) +
                                 (track->lab->device->facts.is_gpu ? copying : 0);
        if (!challenge_round(track->challenge, run_attempt, attempt, found, error) ||
            (repairs_each_lap && !dataset_check(dataset, found, error)))
            return false;
        if (!json_get(found, "wrong") &&
            MIN(attempt->lap.seconds, track->baseline_lap.seconds) <= 0)
            return error_set(error, ERROR_MACHINE, "the device's clock gives a launch no time");
        race->own[race->count++] = attempt->lap;
    }
    if (!samples)
        return true;
    return json_get(found, "wrong") ? explain_wrong(track, attempt, found, error)
                                    : repairs_each_lap || dataset_check(dataset, found, error);
}

static bool reset(Track *track, const Race *race, GError **error)
{
    if (race->count == 0)
        challenge_restart(track->challenge);
    return !track->is_spoilt || dataset_restore(track->dataset, error);
}

bool track_run(Track *track, Candidate *candidate, Race *race, cJSON *found, GError **error)
{
    Attempt attempt = {.candidate = candidate, .problem = track->problem};
    pin_threads(candidate);
    const bool finished =
        reset(track, race, error) &&
        runner_prepare(candidate, track->problem, track->dataset->regions, error) &&
        run_laps(track, &attempt, race, found, error);
    /* A worker that failed may still be running, with the buffers mapped. */
    if (!finished)
        g_clear_pointer(&candidate->runner, process_free);
    const Dataset *dataset = track->dataset;
    candidate->timed_seed = dataset->solution ? dataset->solution->seed : dataset->seed;
    track->is_spoilt = !finished;
    if (finished)
        json_set_flag(found, "right", !json_get(found, "wrong"));
    return finished;
}

void track_free(Track *track)
{
    g_clear_pointer(&track->challenge, challenge_free);
    g_clear_pointer(&track->dataset, dataset_free);
    g_free(track);
}
