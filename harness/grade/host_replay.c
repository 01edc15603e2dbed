#include "grade/host_replay.h"

#include "grade/pass_replay.h"
#include "grade/pipeline.h"
#include "task/starter.h"

enum {
    LARGEST_GROUP = 1024,
};

/* The pass's plan if it is within limits, and the task's own at that shape. */
static bool both_plans(const Context *context, const PassPlan *recorded, clg_plan **theirs,
                       clg_plan **ours, GError **error)
{
    JobCase one;
    return pass_replay_case(context, recorded, &one, error) && (*theirs = one.plan) &&
           (*ours = plan_default(context->reference, &one.problem, &context->device->facts, error));
}

Grading *host_replay_at_task_sizes(Context *context, RecordedRun *recorded)
{
    if (!context->task->host->fixed_interface || !recorded->passes.list.count ||
        !recorded_run_is_open(recorded))
        return NULL;
    const Pass *pass = recorded->passes.list.items;
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(GError) error = NULL;
    if (!both_plans(context, pass->plans.items, &theirs, &ours, &error)) {
        recorded_run_needs_review(recorded, REVIEW_NOT_REPLAYABLE, pass->launch, error->message);
        return NULL;
    }
    Grading *grading = pass_replay_grading(context, recorded, &pass->plans.items->programs);
    Submission *kernels = grading->owned_submission;
    kernels->options = g_strdup(theirs->options);
    memcpy(kernels->group, pass->launch->record.launch.local, sizeof kernels->group);
    grading->has_ended =
        kernels->state != SUBMISSION_READY || starter_is_untouched(context->task, kernels);
    return grading;
}

static bool same_arguments(const clg_step *theirs, const clg_step *ours)
{
    bool same = theirs->argument_count == ours->argument_count;
    for (guint i = 0; same && i < ours->argument_count; i++)
        same = theirs->arguments[i].value == ours->arguments[i].value &&
               (theirs->arguments[i].kind == CLG_BUFFER) == (ours->arguments[i].kind == CLG_BUFFER);
    return same;
}

/* The program rounds the range up in its own way. */
static bool covers(const clg_range *theirs, const clg_range *wanted)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wanted->size); i++) {
        const uint64_t size = MAX(theirs->size[i], 1), least = MAX(wanted->size[i], 1);
        if (size < least || size > least + (least > 1 ? LARGEST_GROUP : 0))
            return false;
    }
    return true;
}

static bool is_standard(const Context *context, const PassPlan *recorded, const Signatures *kernels)
{
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    if (!both_plans(context, recorded, &theirs, &ours, NULL) || ours->step_count != 1)
        return false;
    const clg_range wanted = ours->steps[0].global;
    /* Outputs are poisoned in any case, so fills before the launch change nothing. */
    const clg_step *step = theirs->steps, *last = &theirs->steps[theirs->step_count - 1];
    while (step < last && step->kind == CLG_FILL)
        step++;
    return step == last && step->kind == CLG_LAUNCH &&
           bind_plan(ours, context->reference->task, kernels, true, NULL) &&
           g_str_equal(step->kernel, ours->steps[0].kernel) && same_arguments(step, ours->steps) &&
           covers(&step->global, &wanted) && !step->offset.size[0];
}

/* Whether the program launches just what the task's own plan would at that size. */
static bool launches_as_the_task(const Context *context, const RecordedRun *recorded,
                                 const Signatures *kernels)
{
    const Pass *pass = recorded->passes.list.items;
    FOR_ITEMS (plan, pass->plans)
        if (recorded->passes.list.count == 1 && is_standard(context, plan, kernels))
            return true;
    return false;
}

/* A kernel that the program launches in a way of its own must work both that way and the task's.
 * Takes both pieces of evidence; either may be NULL. */
static Evidence *join_launches(RecordedRun *recorded, Evidence *own, Evidence *taken)
{
    g_autoptr(Evidence) at_task_sizes = taken;
    if (!at_task_sizes || (own && (!evidence_has_speed(own) || !recorded_run_is_open(recorded))))
        return own;
    if (recorded_run_is_open(recorded) &&
        (!evidence_has_speed(at_task_sizes) || at_task_sizes->simulation.findings.count))
        recorded_run_needs_review(recorded, REVIEW_OWN_INTERFACE, NULL, NULL);
    if (!own)
        return g_steal_pointer(&at_task_sizes);
    at_task_sizes->is_untimed = true;
    at_task_sizes->pass_number = PASS_AFTER_RECORDED;
    pass_replay_add(own, g_steal_pointer(&at_task_sizes));
    return own;
}

Evidence *host_replay(Context *context, RecordedRun *recorded, Evidence *at_task_sizes)
{
    const bool has_own_launches =
        !at_task_sizes || (!at_task_sizes->fault &&
                           !launches_as_the_task(context, recorded, &at_task_sizes->kernels));
    if (!recorded_run_is_open(recorded) || !has_own_launches) {
        if (at_task_sizes)
            pass_replay_review_calls(recorded, recorded->passes.list.items, at_task_sizes);
        return host_replay_add_run(context, recorded, at_task_sizes);
    }
    Evidence *own = pass_replay_all(context, recorded, true);
    /* The task's own sizes stand in for a problem that is too small. */
    if (at_task_sizes && recorded->evidence.review_reason == REVIEW_TOO_SMALL)
        recorded_run_needs_review(recorded, REVIEW_NONE, NULL, NULL);
    return host_replay_add_run(context, recorded, join_launches(recorded, own, at_task_sizes));
}

Evidence *host_replay_add_run(const Context *context, const RecordedRun *recorded, Evidence *passes)
{
    if (passes && !recorded_run_is_open(recorded) && !recorded->evidence.is_about_one_pass)
        g_clear_pointer(&passes, evidence_free);
    Evidence *evidence = passes ?: context_new_evidence(context);
    if (recorded->fault)
        evidence_set_fault(evidence, recorded->fault->message);
    evidence->host = codec_copy(&host_evidence_codec, &recorded->evidence);
    return evidence;
}
