#include "judge/estimating.h"

#include "base/cache.h"
#include "base/error.h"
#include "judge/build.h"
#include "judge/planning.h"
#include "judge/simulator.h"

enum {
    /* Inputs up to this size are made as they are. */
    SMALL_BYTES = 6 << 20,
    LARGEST_SMALL_SIZE = 16384,
    /* Not a secret, so that the estimate is the same on every machine. */
    SEED = 1,
};

static guint modelled_index(const Lab *lab)
{
    return MIN(lab->model_index, lab_benchmark_index(lab));
}

static double input_bytes(const Lab *lab, const Problem *problem)
{
    double bytes = 0;
    for (int b = 0; b < lab->reference->buffer_count; b++)
        if (lab->reference->task->buffers[b].role == CLG_INPUT)
            bytes += (double)problem->lengths[b] * sizeof(guint32);
    return bytes;
}

/* Returns whether it is another problem than the modelled one. */
static bool choose_small_problem(const Lab *lab, Problem *small)
{
    *small = *lab_problem(lab, modelled_index(lab));
    guint64 size = LARGEST_SMALL_SIZE;
    for (; size && input_bytes(lab, small) > SMALL_BYTES; size /= 2)
        reference_timed_problem(lab->reference, GPU_FACTS, size, small, NULL);
    return size != LARGEST_SMALL_SIZE;
}

static cJSON *estimate(Candidate *candidate, bool needs_data, GError **error)
{
    const Lab *lab = candidate->lab;
    const clg_plan *plan = candidate->plans->pdata[modelled_index(lab)];
    if (!needs_data)
        return simulator_estimate(candidate, plan, NULL, NULL, error);
    Problem small;
    /* A recorded plan cannot be made again for another size. */
    const bool has_small_plan = choose_small_problem(lab, &small) && lab->model_index != G_MAXUINT;
    g_autoptr(clg_plan) small_plan = has_small_plan ? planning_extra(candidate, &small) : NULL;
    if (small_plan && !build_bind_extra(candidate, small_plan))
        g_clear_pointer(&small_plan, g_free);
    const Subject subject = {lab->reference, &small, false};
    g_autoptr(Slice) inputs = slice_new_whole(&subject, SEED);
    return reference_guard(slice_generate, inputs, error)
               ? simulator_estimate(candidate, plan, small_plan, inputs, error)
               : NULL;
}

/* In seconds; zero for a tuned.cl that is missing or does not run on the virtual GPU. */
static bool estimate_reference(Lab *lab, const char *name, double *seconds, GError **error)
{
    g_autofree char *path = g_build_filename(lab->task->reference_folder, name, NULL);
    g_autoptr(Submission) submission = submission_from_file(name, path, (const char *[]){NULL});
    g_autoptr(Candidate) candidate = candidate_new(lab, submission);
    const bool built = submission->state == SUBMISSION_READY && planning_run(candidate) &&
                       build_compile(candidate);
    g_autoptr(cJSON) found = built ? estimate(candidate, true, error) : NULL;
    *seconds = json_number(found, "seconds", 0);
    if (built)
        return found;
    const bool is_optional = !g_str_equal(name, "plain.cl") &&
                             !json_get(candidate->evidence, "fault") &&
                             !json_get(candidate->evidence, "failure");
    return is_optional ||
           error_set(error, ERROR_MACHINE, "the task's own %s cannot be estimated (%s)", name,
                     json_string(candidate->evidence, "fault", "it does not build"));
}

static cJSON *find_references(Lab *lab, const char *key, GError **error)
{
    cJSON *known = cache_get_json("estimates", key);
    double plain = 0, tuned = 0;
    if (known || !estimate_reference(lab, "plain.cl", &plain, error) ||
        !estimate_reference(lab, "tuned.cl", &tuned, error))
        return known;
    known = cJSON_CreateObject();
    json_set_number(known, "plain_seconds", plain);
    json_set_number(known, "tuned_seconds", tuned);
    cache_put_json("estimates", key, known);
    return known;
}

/* Kept for the whole run, so that a class does not depend on the cache to work them out only once.
 */
static const cJSON *references(Lab *lab, GError **error)
{
    static GMutex lock;
    static cJSON *by_key;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    by_key = by_key ?: cJSON_CreateObject();
    if (!json_get(by_key, lab->fingerprint))
        json_set(by_key, lab->fingerprint, find_references(lab, lab->fingerprint, error));
    return json_get(by_key, lab->fingerprint);
}

bool estimating_run(Candidate *candidate)
{
    Lab *lab = candidate->lab;
    if (json_get(json_get(candidate->evidence, "simulation"), "obstacle"))
        return true;
    g_autoptr(GError) error = NULL;
    const bool needs_data = !json_flag(json_get(candidate->evidence, "simulation"), "ignores_data");
    g_autoptr(cJSON) found = estimate(candidate, needs_data, &error);
    const cJSON *own = found ? references(lab, &error) : NULL;
    if (!own) {
        json_set_string(candidate->evidence, "fault", error->message);
        return false;
    }
    const Problem *problem = lab_problem(lab, modelled_index(lab));
    JSON_FOREACH (figure, own)
        json_set_copy(found, figure->string, figure);
    json_set_string(found, "device", lab->gpu.name);
    json_set_string(found, "shape", problem->text);
    json_set_number(found, "bytes", problem->work.bytes);
    json_set_number(found, "flops", problem->work.flops);
    json_set_number(found, "keys", problem->work.keys);
    json_set(candidate->evidence, "estimate", g_steal_pointer(&found));
    return true;
}
