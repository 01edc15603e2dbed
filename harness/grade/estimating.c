#include "grade/estimating.h"

#include "base/cache.h"
#include "base/error.h"
#include "device/virtual_gpu.h"
#include "grade/build.h"
#include "grade/planning.h"

enum {
    /* Inputs up to this size are made as they are. */
    SMALL_BYTES = 6 << 20,
    LARGEST_SMALL_SIZE = 16384,
    /* Not a secret, so that the estimate is the same on every machine. */
    SEED = 1,
};

static guint modelled_index(const Context *context)
{
    return MIN(context->model_index, context_benchmark_index(context));
}

static double input_bytes(const Context *context, const Problem *problem)
{
    double bytes = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        if (context->reference->task->buffers[b].role == CLG_INPUT)
            bytes += (double)problem->lengths[b] * sizeof(guint32);
    return bytes;
}

/* Returns whether it is another problem than the modelled one. */
static bool choose_small_problem(const Context *context, Problem *small)
{
    *small = *context_problem(context, modelled_index(context));
    guint64 size = LARGEST_SMALL_SIZE;
    for (; size && input_bytes(context, small) > SMALL_BYTES; size /= 2)
        reference_timed_problem(context->reference, GPU_FACTS, size, small, NULL);
    return size != LARGEST_SMALL_SIZE;
}

static cJSON *estimate(Grading *grading, bool needs_data, GError **error)
{
    const Context *context = grading->context;
    const clg_plan *plan = grading->plans->pdata[modelled_index(context)];
    if (!needs_data)
        return simulator_estimate(grading, plan, NULL, NULL, error);
    Problem small;
    /* A recorded plan cannot be made again for another size. */
    const bool has_small_plan =
        choose_small_problem(context, &small) && context->model_index != G_MAXUINT;
    g_autoptr(clg_plan) small_plan = has_small_plan ? planning_extra(grading, &small) : NULL;
    if (small_plan && !build_bind_extra(grading, small_plan))
        g_clear_pointer(&small_plan, g_free);
    const Subject subject = {context->reference, &small, false};
    g_autoptr(Slice) inputs = slice_new_whole(&subject, SEED);
    return reference_guard(slice_generate, inputs, error)
               ? simulator_estimate(grading, plan, small_plan, inputs, error)
               : NULL;
}

/* In seconds; zero for a tuned.cl that is missing or does not run on the virtual GPU. */
static bool estimate_reference(Context *context, const char *name, double *seconds, GError **error)
{
    g_autofree char *path = g_build_filename(context->task->reference_folder, name, NULL);
    g_autoptr(Submission) submission = submission_from_file(name, path, (const char *[]){NULL});
    g_autoptr(Grading) grading = grading_new(context, submission);
    const bool built =
        submission->state == SUBMISSION_READY && planning_run(grading) && build_compile(grading);
    g_autoptr(cJSON) found = built ? estimate(grading, true, error) : NULL;
    *seconds = json_number(found, "seconds", 0);
    if (built)
        return found;
    const bool is_optional = !g_str_equal(name, "plain.cl") &&
                             !json_get(grading->evidence, "fault") &&
                             !json_get(grading->evidence, "failure");
    return is_optional ||
           error_set(error, ERROR_MACHINE, "the task's own %s cannot be estimated (%s)", name,
                     json_string(grading->evidence, "fault", "it does not build"));
}

static cJSON *find_references(Context *context, const char *key, GError **error)
{
    cJSON *known = cache_get_json("estimates", key);
    double plain = 0, tuned = 0;
    if (known || !estimate_reference(context, "plain.cl", &plain, error) ||
        !estimate_reference(context, "tuned.cl", &tuned, error))
        return known;
    known = cJSON_CreateObject();
    json_set_number(known, "plain_seconds", plain);
    json_set_number(known, "tuned_seconds", tuned);
    cache_put_json("estimates", key, known);
    return known;
}

/* Kept for the whole run, so that a class does not depend on the cache to work them out only once.
 */
static const cJSON *references(Context *context, GError **error)
{
    static GMutex lock;
    static cJSON *by_key;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    by_key = by_key ?: cJSON_CreateObject();
    if (!json_get(by_key, context->fingerprint))
        json_set(by_key, context->fingerprint,
                 find_references(context, context->fingerprint, error));
    return json_get(by_key, context->fingerprint);
}

bool estimating_run(Grading *grading)
{
    Context *context = grading->context;
    if (json_get(json_get(grading->evidence, "simulation"), "obstacle"))
        return true;
    g_autoptr(GError) error = NULL;
    const bool needs_data = !json_flag(json_get(grading->evidence, "simulation"), "ignores_data");
    g_autoptr(cJSON) found = estimate(grading, needs_data, &error);
    const cJSON *own = found ? references(context, &error) : NULL;
    if (!own) {
        json_set_string(grading->evidence, "fault", error->message);
        return false;
    }
    const Problem *problem = context_problem(context, modelled_index(context));
    JSON_FOREACH (figure, own)
        json_set_copy(found, figure->string, figure);
    json_set_string(found, "device", context->gpu.name);
    json_set_string(found, "shape", problem->text);
    json_set_number(found, "bytes", problem->work.bytes);
    json_set_number(found, "flops", problem->work.flops);
    json_set_number(found, "keys", problem->work.keys);
    json_set(grading->evidence, "estimate", g_steal_pointer(&found));
    return true;
}
