#include "grade/grading.h"

#include "device/virtual_gpu.h"

enum {
    LEAST_SPARE_BYTES = 256 << 10,
    MOST_SPARE_BYTES = 48 << 20, /* Of all together. */
};

Grading *grading_new(Context *context, const Submission *submission)
{
    Grading *grading = g_new(Grading, 1);
    *grading = (Grading){
        .context = context,
        .submission = submission,
        .job = job_new(context->reference, submission),
        .evidence = context_new_evidence(context),
        .simulator = {.device = &virtual_gpu, .pool = context->pool, .job = &grading->job},
        .runner = {.device = context->device, .pool = context->pool, .job = &grading->job},
    };
    return grading;
}

Grading *grading_new_owning(Context *context, Submission *taken_submission)
{
    Grading *grading = grading_new(context, taken_submission);
    grading->owned_submission = taken_submission;
    return grading;
}

Grading *grading_new_reference(Context *context, const char *name, const Problem *own_size)
{
    if (g_str_equal(name, "tuned.cl") && !task_has_tuned(context->task))
        return NULL;
    g_autofree char *path = g_build_filename(context->task->reference_folder, name, NULL);
    g_autoptr(Submission) submission = submission_from_file(name, path, (const char *[]){NULL});
    if (submission->state != SUBMISSION_READY)
        return NULL;
    Grading *grading = grading_new_owning(context, g_steal_pointer(&submission));
    grading->own_size = own_size;
    return grading;
}

bool grading_fail(Grading *grading, FailureMoment moment, const JobCase *where, const GError *cause)
{
    static const FailureKind kinds[] = {
        [PROCESS_TIMEOUT] = FAILURE_TIMEOUT,    [PROCESS_OVER_MEMORY] = FAILURE_MEMORY,
        [PROCESS_OVER_OUTPUT] = FAILURE_OUTPUT, [PROCESS_OVER_DEVICE] = FAILURE_DEVICE,
        [PROCESS_CRASH] = FAILURE_CRASH,        [PROCESS_STALLED] = FAILURE_TIMEOUT,
    };
    Failure failure = {.moment = moment, .is_at_timed_size = where && where->use == CASE_TIMED};
    if (cause->domain == PLAN_REFUSAL) {
        failure.kind = cause->code == REFUSAL_LIMIT ? FAILURE_PLAN_LIMIT : FAILURE_PLAN_MISTAKE;
        failure.refusal = *refusal_of(cause);
    } else if (cause->domain == PROCESS_ERROR) {
        failure.kind = kinds[cause->code];
        failure.was_idle = cause->code == PROCESS_STALLED;
    } else {
        return evidence_set_fault(grading->evidence, cause->message);
    }
    SET_TEXT(failure.detail, cause->message);
    SET_TEXT(failure.shape, where ? where->problem.text : NULL);
    if (where && moment == WHILE_RUNNING)
        SET_TEXT(failure.kernel, grading_blank_result(where).kernel);
    g_free(grading->evidence->failure);
    grading->evidence->failure = g_memdup2(&failure, sizeof failure);
    return false;
}

bool grading_is_sound(const Grading *grading)
{
    const Evidence *evidence = grading->evidence;
    return !evidence->fault && !evidence->failure && !evidence->device_trouble &&
           !cases_first_wrong(&evidence->cases);
}

/* With several kernels in the plan, there is no telling which is at fault. */
static const char *only_kernel(const clg_plan *plan)
{
    const char *only = NULL;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind == CLG_LAUNCH && only && !g_str_equal(only, step->kernel))
            return NULL;
        only = step->kind == CLG_LAUNCH ? step->kernel : only;
    }
    return only;
}

bool grading_lacks_compiler(const Grading *grading)
{
    FOR_ITEMS (program, grading->job.programs)
        if (!(grading->context->device->languages >> program->language & 1))
            return true;
    return false;
}

CaseResult grading_blank_result(const JobCase *one)
{
    const clg_plan *plan = one->plan;
    CaseResult result = {.group = plan->step_count ? plan->steps[plan->step_count - 1].local.size[0]
                                                   : 1};
    SET_TEXT(result.shape, one->problem.text);
    SET_TEXT(result.kernel, only_kernel(plan));
    return result;
}

CaseResult *grading_add_result(Grading *grading, const JobCase *one)
{
    CaseResult *result = LIST_ADD(grading->evidence->cases);
    *result = grading_blank_result(one);
    return result;
}

void grading_keep_dataset(Grading *grading, Dataset *taken_dataset)
{
    guint64 bytes = 0;
    FOR_BUFFERS (b, &taken_dataset->subject)
        bytes += taken_dataset->regions[b]->size;
    if (bytes < LEAST_SPARE_BYTES || grading->spare_bytes + bytes > MOST_SPARE_BYTES ||
        worker_pool_expects_many(grading->context->pool) || grading_lacks_compiler(grading)) {
        dataset_free(taken_dataset);
        return;
    }
    grading->spare_bytes += bytes;
    g_clear_pointer(&taken_dataset->solution, slice_unref);
    *LIST_ADD(grading->spare_datasets) = taken_dataset;
}

Dataset *grading_take_dataset(Grading *grading, const Problem *problem, GError **error)
{
    const bool flushes = grading->context->device->flushes_denormals;
    FOR_ITEMS (spare, grading->spare_datasets)
        if (*spare && (*spare)->subject.problem == problem && !flushes)
            return g_steal_pointer(spare);
    return dataset_new(grading->context->reference, problem, flushes, error);
}

void grading_stop_build(Grading *grading)
{
    if (!grading->building)
        return;
    g_atomic_int_set(&grading->runner.build_is_unwanted, true);
    g_autoptr(GError) unwanted G_GNUC_UNUSED = parallel_finish(g_steal_pointer(&grading->building));
    grading->runner.build_is_unwanted = false;
    session_forget_programs(&grading->runner);
}

void grading_stop_workers(Grading *grading)
{
    grading_stop_build(grading);
    FOR_ITEMS (spare, grading->spare_datasets)
        g_clear_pointer(spare, dataset_free);
    g_clear_pointer(&grading->planner, process_free);
    session_stop(&grading->simulator);
    session_stop(&grading->runner);
}

Evidence *grading_finish(Grading *grading)
{
    Evidence *evidence = grading->evidence;
    if (!grading->has_ended)
        worker_pool_release_session(&grading->runner);
    grading_stop_workers(grading);
    session_clear(&grading->simulator);
    session_clear(&grading->runner);
    job_clear(&grading->job);
    g_free(grading->own_launches.items);
    g_free(grading->simulated_cases.items);
    g_free(grading->spare_datasets.items);
    g_free(grading->too_long_cases.items);
    g_clear_pointer(&grading->owned_submission, submission_free);
    g_free(grading);
    return evidence;
}

void grading_free(Grading *grading)
{
    evidence_free(grading_finish(grading));
}
