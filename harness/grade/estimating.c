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

static const JobCase *modelled_case(const Job *job)
{
    return job_case(job, CASE_MODELLED) ?: job_case(job, CASE_TIMED);
}

static double input_bytes(const Context *context, const Problem *problem)
{
    double bytes = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        if (context->reference->task->buffers[b].role == CLG_INPUT)
            bytes += (double)problem->lengths[b] * sizeof(guint32);
    return bytes;
}

static SpeedEstimate *estimate(Grading *grading, GError **error)
{
    const Context *context = grading->context;
    const JobCase *modelled = modelled_case(&grading->job);
    if (grading->ignores_data)
        return virtual_gpu_estimate(&grading->simulator, &context->gpu, modelled->plan, NULL, NULL,
                                    error);
    Problem small = modelled->problem;
    guint64 size = LARGEST_SMALL_SIZE;
    for (; size && input_bytes(context, &small) > SMALL_BYTES; size /= 2)
        reference_timed_problem(context->reference, GPU_FACTS, size, &small, NULL);
    /* A recorded plan cannot be made again for another size, so plain.cl's beside it is not either.
     */
    g_autoptr(clg_plan) small_plan = size != LARGEST_SMALL_SIZE && modelled->use == CASE_MODELLED
                                         ? planning_extra(grading, &small)
                                         : NULL;
    if (small_plan && !build_bind(grading, small_plan, NULL))
        g_clear_pointer(&small_plan, g_free);
    const Subject subject = {context->reference, &small, false};
    g_autoptr(Slice) inputs = slice_new_whole(&subject, SEED);
    return reference_guard(slice_generate, inputs, error)
               ? virtual_gpu_estimate(&grading->simulator, &context->gpu, modelled->plan,
                                      small_plan, inputs, error)
               : NULL;
}

/* Leaves seconds alone for a tuned.cl that is missing or does not compile for the virtual GPU. */
static bool estimate_reference(Context *context, const char *name, const Problem *own_size,
                               double *seconds, GError **error)
{
    g_autoptr(Grading) grading = grading_new_reference(context, name, own_size);
    const bool built = grading && planning_run(grading) && build_compile(grading);
    if (built && !(grading->evidence->estimate = estimate(grading, error)))
        return false;
    const Evidence *evidence = grading ? grading->evidence : &(Evidence){0};
    if (built)
        *seconds = evidence->estimate->seconds;
    return ((built || !g_str_equal(name, "plain.cl")) && !evidence->fault && !evidence->failure &&
            !evidence->is_provisional) ||
           error_set(error, ERROR_MACHINE, "the task's own %s cannot be estimated (%s)", name,
                     evidence->fault ?: "it does not build");
}

/* Kept for the whole run, so that a class does not depend on the cache to work them out only once.
 */
static bool add_references(Context *context, const JobCase *modelled, SpeedEstimate *found,
                           GError **error)
{
    static GMutex lock;
    static cJSON *by_key;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const Problem *own_size = modelled->use == CASE_TIMED ? &modelled->problem : NULL;
    g_autoptr(GChecksum) checksum = context_key(context, own_size);
    const char *key = g_checksum_get_string(checksum);
    by_key = by_key ?: cJSON_CreateObject();
    if (!json_get(by_key, key))
        json_set(by_key, key, cache_get_json("estimates", key));
    if (!json_get(by_key, key)) {
        SpeedEstimate own = {0};
        if (!estimate_reference(context, "plain.cl", own_size, &own.plain_seconds, error) ||
            !estimate_reference(context, "tuned.cl", own_size, &own.tuned_seconds, error))
            return false;
        cache_put_json("estimates", key,
                       json_set(by_key, key, codec_write(&speed_estimate_codec, &own)));
    }
    codec_read(&speed_estimate_codec, json_get(by_key, key), found);
    return true;
}

bool estimating_run(Grading *grading)
{
    Evidence *evidence = grading->evidence;
    if (evidence->simulation.obstacle || grading->context->reference->is_close)
        return true;
    const JobCase *modelled = modelled_case(&grading->job);
    g_autoptr(GError) error = NULL;
    SpeedEstimate *found = evidence->estimate = estimate(grading, &error);
    /* That of an untimed job serves only to tell whether its kernels are serial. */
    if (!found ||
        (!evidence->is_untimed && !add_references(grading->context, modelled, found, &error)))
        return evidence_set_fault(evidence, error->message);
    SET_TEXT(found->device, grading->context->gpu.name);
    SET_TEXT(found->shape, modelled->problem.text);
    found->work = modelled->problem.work;
    return !evidence->fault;
}
