#include "judge/bench.h"

#include <math.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "judge/blame.h"
#include "judge/build.h"
#include "judge/code_hash.h"
#include "judge/planning.h"
#include "judge/track.h"
#include "judge/turn.h"
#include "task/challenge.h"

/* A candidate this much faster than the peak suggests that the peak was measured on a busy day. */
static const double suspicious_share_of_peak = 1.15;

/* One of the task's own kernels. */
typedef struct {
    Submission *submission;
    Candidate *candidate;
} Entrant;

struct Bench {
    Lab *lab;
    Track *track;
    Entrant plain, tuned;
    cJSON *calibration; /* {peak_seconds, transfer_bytes_per_second}; NULL until it is known. */
    bool has_calibrated;
};

static void entrant_clear(Entrant *entrant)
{
    g_clear_pointer(&entrant->candidate, candidate_free);
    g_clear_pointer(&entrant->submission, submission_free);
}

static bool entrant_start(Entrant *entrant, Lab *lab, const char *name)
{
    g_autofree char *path = g_build_filename(lab->task->reference_folder, name, NULL);
    entrant->submission = submission_from_file(name, path, (const char *[]){NULL});
    Candidate *candidate = entrant->candidate = candidate_new(lab, entrant->submission);
    candidate->is_reference = g_str_equal(name, "tuned.cl");
    if (entrant->submission->state != SUBMISSION_READY || !planning_run(candidate))
        return false;
    g_clear_pointer(&candidate->planner, process_free);
    runner_hire_ahead(candidate);
    return build_trusted(candidate) && runner_start(candidate);
}

static bool refuse_plain(const Bench *bench, GError **error)
{
    const Candidate *plain = bench->plain.candidate;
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
static bool start_plain(Bench *bench, GError **error)
{
    return (entrant_start(&bench->plain, bench->lab, "plain.cl") &&
            (bench->calibration ? runner_check_first_case
                                : runner_check_cases)(bench->plain.candidate)) ||
           refuse_plain(bench, error);
}

static bool start_part(size_t part, void *context, GError **error)
{
    Bench *bench = context;
    if (part == PART_PLAIN)
        return start_plain(bench, error);
    if (part == PART_TRACK)
        return (bench->track = track_new(bench->lab, error));
    entrant_start(&bench->tuned, bench->lab, "tuned.cl");
    return true;
}

Bench *bench_new(Lab *lab, GError **error)
{
    g_autoptr(Bench) bench = g_new0(Bench, 1);
    bench->lab = lab;
    bench->calibration = cache_get_json("calibrations", lab->fingerprint);
    if (!parallel_try(bench->calibration ? PART_TUNED : PART_COUNT, start_part, bench, error) ||
        !track_seat_baseline(bench->track, bench->plain.candidate, error))
        return NULL;
    return g_steal_pointer(&bench);
}

static double measure_transfer(const Bench *bench)
{
    const Lab *lab = bench->lab;
    const guint64 *lengths = lab_problem(lab, lab_benchmark_index(lab))->lengths;
    int largest = 0;
    for (int b = 0; b < lab->reference->buffer_count; b++)
        largest = lengths[b] >= lengths[largest] ? b : largest;
    g_autoptr(Message) request = message_new("transfer");
    json_set_number(request->json, "buffer", largest);
    Process *runner = bench->plain.candidate->runner;
    g_autoptr(Message) reply = process_call(runner, request, LIMITS_TRUSTED, NULL);
    return reply && process_pause(runner, NULL) ? json_number(reply->json, "bytes_per_second", 0)
                                                : 0;
}

/* No grade rests on the peak, so a tuned.cl that is missing or fails only leaves it out. */
static Race race_tuned(Bench *bench)
{
    if (!bench->tuned.candidate)
        start_part(PART_TUNED, bench, NULL);
    /* Only its best lap counts. */
    Race race = {.precision = INFINITY, .needs_no_ratio = true};
    g_autoptr(cJSON) found = cJSON_CreateObject();
    const bool ran = candidate_is_sound(bench->tuned.candidate) &&
                     track_run(bench->track, bench->tuned.candidate, &race, found, NULL);
    entrant_clear(&bench->tuned);
    return ran && json_flag(found, "right") ? race : (Race){0};
}

/* A peak from a busy machine, or none because tuned.cl failed, serves for this run only. */
static void calibrate(Bench *bench)
{
    const Race race = race_tuned(bench);
    const double transfer = measure_transfer(bench), calm = race_best_calm_seconds(&race);
    const double earlier = json_number(bench->calibration, "peak_seconds", INFINITY);
    const double peak = calm > 0                            ? MIN(calm, earlier)
                        : race.count && !bench->calibration ? race_seconds(&race, 0).median
                                                            : earlier;
    cJSON_Delete(bench->calibration);
    bench->calibration = cJSON_CreateObject();
    json_set_number(bench->calibration, "peak_seconds", peak);
    json_set_number(bench->calibration, "transfer_bytes_per_second", transfer);
    bench->has_calibrated = true;
    g_autofree char *tuned = g_build_filename(bench->lab->task->reference_folder, "tuned.cl", NULL);
    if (transfer > 0 && (calm > 0 || !g_file_test(tuned, G_FILE_TEST_EXISTS)))
        cache_put_json("calibrations", bench->lab->fingerprint, bench->calibration);
}

static void add_timing(Bench *bench, cJSON *evidence, const Race *race)
{
    const double peak = json_number(bench->calibration, "peak_seconds", 0);
    const Estimate seconds = race_seconds(race, peak), ratio = race_ratio(race);
    if (!bench->has_calibrated && peak > suspicious_share_of_peak * seconds.median)
        calibrate(bench);

    const Problem *problem = lab_problem(bench->lab, lab_benchmark_index(bench->lab));
    cJSON *timing = json_set(evidence, "timing", cJSON_Duplicate(bench->calibration, true));
    json_set_string(timing, "shape", problem->text);
    json_set_flag(timing, "is_on_gpu", bench->lab->device->facts.is_gpu);
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"n", problem->n},
        {"bytes", problem->work.bytes},
        {"flops", problem->work.flops},
        {"keys", problem->work.keys},
        {"laps", race->count},
        {"seconds", seconds.median},
        {"seconds_error", (seconds.high - seconds.low) / 2},
        {"vs_plain", ratio.median},
        {"vs_plain_low", ratio.low},
        {"vs_plain_high", ratio.high},
        {"pass_mark", race->pass_mark},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        json_set_number(timing, figures[i].key, figures[i].value);
}

/* Returns whether the race can go on. */
static bool glance(Bench *bench, Candidate *candidate, Race *race, cJSON *found, GError **error)
{
    race->is_glance = true;
    if (!track_run(bench->track, candidate, race, found, error) || !json_flag(found, "right"))
        return false;
    race->is_glance = false;
    /* A preview is corrected if need be, so a clear pass counts even from a disturbed lap. */
    if (race_ratio(race).low > race->pass_mark || race_is_decided(race)) {
        g_autoptr(cJSON) evidence = cJSON_Duplicate(candidate->evidence, true);
        add_timing(bench, evidence, race);
        bench->lab->preview(evidence, bench->lab->preview_context);
    }
    return true;
}

static void run(Bench *bench, Candidate *candidate, cJSON *found)
{
    const Lab *lab = bench->lab;
    g_auto(Descriptor) turn G_GNUC_UNUSED = turn_take(lab->device);
    if (!bench->calibration)
        calibrate(bench);
    Race race = {.pass_mark = lab_pass_mark(lab),
                 .precision = lab->device->facts.is_gpu ? 0.002 : 0.012,
                 .most_laps = lab->reference->task->elementwise ? 0 : CHALLENGE_KEPT_ROUNDS};
    g_autoptr(GError) error = NULL;
    if ((!lab->preview || glance(bench, candidate, &race, found, &error)) &&
        track_run(bench->track, candidate, &race, found, &error) && json_flag(found, "right")) {
        if (race_is_too_noisy(&race))
            error_set(&error, ERROR_MACHINE,
                      "this machine is too busy to tell whether the kernel is fast enough");
        else
            add_timing(bench, candidate->evidence, &race);
    }
    if (error)
        candidate_fail_run(candidate, lab_benchmark_index(lab), error);
}

static char *code_key(const Candidate *candidate)
{
    g_autoptr(GChecksum) key = lab_key(candidate->lab);
    for (guint i = 0; i < candidate->binaries->len; i++)
        code_hash_add(key, candidate->binaries->pdata[i]);
    plan_add_to_key(candidate->plans->pdata[lab_benchmark_index(candidate->lab)], key);
    return g_strdup(g_checksum_get_string(key));
}

cJSON *bench_cached(const Lab *lab, const char *shelf, const char *key)
{
    g_autoptr(cJSON) known = lab->reads_cache ? cache_get_json(shelf, key) : NULL;
    const cJSON *timing = json_get(known, "timing");
    const double mark = lab_pass_mark(lab);
    const bool decides = !timing || json_number(timing, "pass_mark", NAN) == mark ||
                         race_is_far_from(mark, json_number(timing, "vs_plain_low", 0),
                                          json_number(timing, "vs_plain_high", INFINITY),
                                          json_number(timing, "laps", 1));
    return decides ? g_steal_pointer(&known) : NULL;
}

void bench_try(Bench *bench, Candidate *candidate)
{
    const guint problem = lab_benchmark_index(bench->lab);
    g_auto(Descriptor) turn G_GNUC_UNUSED = turn_take(bench->lab->device);
    Race race = {.is_glance = true};
    g_autoptr(GError) error = NULL;
    if (!track_run(bench->track, candidate, &race, candidate_add_case(candidate, problem), &error))
        candidate_fail_run(candidate, problem, error);
}

void bench_measure(Bench *bench, Candidate *candidate)
{
    g_autofree char *key = code_key(candidate);
    cJSON *evidence = candidate->evidence;
    g_autoptr(cJSON) known = bench_cached(bench->lab, "measurements", key);
    if (known) {
        cJSON_AddItemToArray(json_get(evidence, "cases"),
                             cJSON_DetachItemFromObject(known, "case"));
        json_set_copy(evidence, "timing", json_get(known, "timing"));
        return;
    }
    cJSON *found = candidate_add_case(candidate, lab_benchmark_index(bench->lab));
    run(bench, candidate, found);
    /* Only a timing is shared: a wrong answer must come with the seed that reproduces it. */
    if (!json_get(evidence, "timing"))
        return;
    known = cJSON_CreateObject();
    json_set_copy(known, "case", found);
    json_set_copy(known, "timing", json_get(evidence, "timing"));
    cache_put_json("measurements", key, known);
}

Track *bench_track(Bench *bench)
{
    return bench->track;
}

void bench_free(Bench *bench)
{
    entrant_clear(&bench->plain);
    entrant_clear(&bench->tuned);
    g_clear_pointer(&bench->track, track_free);
    cJSON_Delete(bench->calibration);
    g_free(bench);
}
