/* A pass can be misread, or depend on work that the host does, so a replay that goes wrong counts
 * against the student only when something else bears it out: see is_to_blame. */
#include "grade/host_replay.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "grade/pipeline.h"
#include "grade/second_opinion.h"
#include "task/starter.h"

enum {
    LARGEST_GROUP = 1024,
    /* How far one size may be below its even share of the least problem. */
    LOPSIDEDNESS = 16,
    /* All of a program's replays may take this many times its own time limit. */
    REPLAY_TIME_FACTOR = 2,
};

/* One program's passes on their way through the pipeline. */
typedef struct {
    Context *context;
    RecordedRun *recorded;
    double spent_seconds;
} Replay;

static Grading *grading_of_sources(Context *context, const RecordedRun *recorded,
                                   const GPtrArray *sources)
{
    const ProgramOrigins programs = project_find_programs(recorded->submission, sources);
    Grading *grading =
        grading_new_owning(context, project_kernels(recorded->submission, &programs));
    grading->evidence->programs = programs;
    return grading;
}

/* The plan comes from the student's process, so it is checked like a launch.c's. */
static bool read_case(const Context *context, const clg_shape *shape, GBytes *plan, JobCase *one,
                      GError **error)
{
    g_autoptr(GArray) problems =
        reference_one_problem(context->reference, &context->device->facts, shape, error);
    if (!problems)
        return false;
    *one = (JobCase){.use = CASE_TIMED, .problem = g_array_index(problems, Problem, 0)};
    g_autoptr(clg_plan) blank = plan_blank(context->reference, &one->problem);
    return (one->plan = plan_from_bytes(plan, blank, error));
}

/* NULL, with the cause, when there can be no such job. */
static Grading *recorded_job(const Replay *replay, const GPtrArray *sources, const clg_shape *shape,
                             GBytes *plan, GError **error)
{
    g_autoptr(Grading) grading = grading_of_sources(replay->context, replay->recorded, sources);
    JobCase one;
    if (grading->submission->state != SUBMISSION_READY) {
        error_set(error, ERROR_LIMIT, "%s", grading->submission->problem);
        return NULL;
    }
    if (!read_case(replay->context, shape, plan, &one, error))
        return NULL;
    grading->job.origin = LAUNCH_RECORDED;
    job_add_case(&grading->job, &one);
    return g_steal_pointer(&grading);
}

/* Comments on the output go to the first kernel listed, and a file may hold several variants. */
static void list_first(Signatures *kernels, const char *name)
{
    Signature *launched = (Signature *)bind_find_kernel(kernels, name);
    if (!launched)
        return;
    const Signature moved = *launched;
    memmove(kernels->items + 1, kernels->items, (launched - kernels->items) * sizeof moved);
    kernels->items[0] = moved;
}

/* Runs the pass once. NULL, with the cause, when it cannot be run with that mapping. */
static Grading *try_mapping(const Replay *replay, const Pass *pass, const BufferMapping *mapping,
                            GError **error)
{
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    g_autoptr(Grading) grading =
        recorded_job(replay, sources, &mapping->shape, mapping->plan, error);
    if (!grading)
        return NULL;
    if (pipeline_run(grading, STAGE_CHECK) || grading->evidence->fault) {
        list_first(&grading->evidence->kernels, pass->first_launch->object->creation->text);
        return g_steal_pointer(&grading);
    }
    error_set(error, ERROR_LIMIT, "%s",
              grading->evidence->binding.signature
                  ? "a kernel has a parameter that a plan cannot fill"
                  : "the kernels do not build outside the program");
    return NULL;
}

/* A program's own buffers are its to overwrite, but the next lap of ours would need them. */
static bool is_right(const Evidence *evidence)
{
    const CaseResult *found = evidence->cases.items;
    return !evidence->fault && evidence->cases.count && found->is_right &&
           !found->changed_input.length;
}

static bool is_unsafe(const Evidence *evidence)
{
    return evidence->simulation.findings.count || evidence->simulation.obstacle ||
           evidence->cases.items->overrun.length;
}

static bool is_to_blame(const Replay *replay, const Evidence *evidence, guint pass)
{
    const RecordedRun *recorded = replay->recorded;
    const WrongOutput *wrong = &evidence->cases.items->wrong;
    const bool program_failed_there = pass + 1 == recorded->mappings->len &&
                                      !host_outcome_succeeded(&recorded->outcome) &&
                                      !recorded->blames_file;
    const bool wrote_nothing = wrong->count && recorded->passes->distinct_launches == 1 &&
                               wrong->unwritten == wrong->first.length;
    return (wrong->count || evidence->failure) &&
           (program_failed_there || wrote_nothing || replay->context->task->host->fixed_interface);
}

static const clg_plan *mapping_plan(const BufferMapping *mapping)
{
    return g_bytes_get_data(mapping->plan, NULL);
}

/* The program chose the shape, and we would have to generate it. */
static ReviewReason refuse_mapping(const Replay *replay, const BufferMapping *mapping)
{
    const HostSettings *settings = replay->context->task->host;
    double bytes = 0;
    for (guint i = 0; i < mapping_plan(mapping)->buffer_count; i++)
        bytes += mapping_plan(mapping)->buffers[i].bytes;
    if (replay_size(replay->context->reference->task, &mapping->shape) > settings->max_size ||
        bytes > settings->memory_bytes / 2.0)
        return REVIEW_TOO_LARGE;
    return replay->spent_seconds > REPLAY_TIME_FACTOR * settings->seconds ? REVIEW_TOO_LONG
                                                                          : REVIEW_NONE;
}

/* A matrix of one row can be as large as the task asks and still be no test of anything. */
static bool is_worth_a_grade(const Context *context, const clg_shape *shape)
{
    const clg_task *task = context->reference->task;
    const double least = context->task->host->min_size;
    double smallest = INFINITY;
    const guint count = replay_size_count(task);
    for (guint i = 0; i < count; i++)
        smallest = fmin(smallest, shape->size[i]);
    return replay_size(task, shape) >= least && smallest * LOPSIDEDNESS >= pow(least, 1.0 / count);
}

/* The right mapping's job, or else the likeliest if it is to blame, or else NULL and a reason for
 * review. */
static Grading *try_pass(Replay *replay, guint index)
{
    RecordedRun *recorded = replay->recorded;
    const Pass *pass = recorded->passes->passes->pdata[index];
    const GArray *mappings = recorded->mappings->pdata[index];
    g_autoptr(Grading) first = NULL;
    for (guint i = 0; i < mappings->len; i++) {
        const BufferMapping *mapping = &g_array_index(mappings, BufferMapping, i);
        const ReviewReason refusal = refuse_mapping(replay, mapping);
        g_autoptr(GError) error = NULL;
        g_autoptr(Grading) grading = refusal ? NULL : try_mapping(replay, pass, mapping, &error);
        if (!grading) {
            recorded_run_needs_review(recorded, refusal ?: REVIEW_NOT_REPLAYABLE,
                                      pass->first_launch, error ? error->message : NULL);
            return NULL;
        }
        replay->spent_seconds += grading->run_seconds;
        if (is_right(grading->evidence) || grading->evidence->fault)
            return g_steal_pointer(&grading);
        first = first ?: g_steal_pointer(&grading);
    }
    g_assert(first);
    if (is_to_blame(replay, first->evidence, index)) {
        second_opinion_seek(first);
        return g_steal_pointer(&first);
    }
    recorded_run_needs_review(
        recorded, first->evidence->cases.items->is_right ? REVIEW_CHANGES_INPUT : REVIEW_DIFFERS,
        pass->first_launch, pass->first_launch->object->creation->text);
    return NULL;
}

/* NULL with a reason for review; or without one, when no pass is large enough for a grade. */
static Grading *replay_passes(Replay *replay)
{
    g_autoptr(Grading) best = NULL;
    double best_rate = 0;
    for (guint i = 0; i < replay->recorded->mappings->len; i++) {
        g_autoptr(Grading) grading = try_pass(replay, i);
        if (!grading || !is_right(grading->evidence))
            return g_steal_pointer(&grading);
        const Problem *problem = &grading->job.cases.items->problem;
        /* Comments are on one pass's source, so an unsafe pass stays the best. */
        if ((best && is_unsafe(best->evidence)) ||
            !is_worth_a_grade(replay->context, &problem->shape))
            continue;
        const double rate = problem->n / grading->run_seconds;
        if (!pipeline_run(grading, STAGE_SIMULATE_RECORDED))
            return g_steal_pointer(&grading);
        if (best && !is_unsafe(grading->evidence) && rate <= best_rate)
            continue;
        best_rate = rate;
        g_clear_pointer(&best, grading_free);
        best = g_steal_pointer(&grading);
    }
    if (best)
        pipeline_run(best, STAGE_TIME);
    replay->recorded->evidence.passes = replay->recorded->mappings->len;
    return g_steal_pointer(&best);
}

/* Compiles the kernels that the program failed to build. */
static Grading *explain_build(const Replay *replay)
{
    const RecordedCall *build = replay->recorded->failed_build;
    const Problem *problem = context_timed_problem(replay->context);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, build->object->creation->text);
    g_autoptr(clg_plan) blank = plan_blank(replay->context->reference, problem);
    replay_add_options(blank, build->text);
    g_autoptr(GBytes) plan = plan_to_bytes(blank);
    g_autoptr(Grading) grading = recorded_job(replay, sources, &problem->shape, plan, NULL);
    if (grading && !pipeline_run(grading, STAGE_COMPILE))
        return g_steal_pointer(&grading);
    recorded_run_needs_review(replay->recorded, REVIEW_BUILDS_FOR_US, build, NULL);
    return NULL;
}

/* The mapping's plan if it is within limits, and the task's own at that shape. */
static bool both_plans(const Context *context, const BufferMapping *mapping, clg_plan **theirs,
                       clg_plan **ours, GError **error)
{
    JobCase one;
    return read_case(context, &mapping->shape, mapping->plan, &one, error) &&
           (*theirs = one.plan) &&
           (*ours = plan_default(context->reference, &one.problem, &context->device->facts, error));
}

Grading *host_replay_at_task_sizes(Context *context, RecordedRun *recorded)
{
    if (!context->task->host->fixed_interface || !recorded->mappings->len ||
        !recorded_run_is_open(recorded))
        return NULL;
    const Pass *pass = recorded->passes->passes->pdata[0];
    const BufferMapping *mapping = (BufferMapping *)((GArray *)recorded->mappings->pdata[0])->data;
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(GError) error = NULL;
    if (!both_plans(context, mapping, &theirs, &ours, &error)) {
        recorded_run_needs_review(recorded, REVIEW_NOT_REPLAYABLE, pass->first_launch,
                                  error->message);
        return NULL;
    }
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    Grading *grading = grading_of_sources(context, recorded, sources);
    Submission *kernels = grading->owned_submission;
    kernels->options = g_strdup(theirs->options);
    memcpy(kernels->group, pass->first_launch->record.launch.local, sizeof kernels->group);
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

static bool is_standard(const Context *context, const BufferMapping *mapping,
                        const Signatures *kernels)
{
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    if (!both_plans(context, mapping, &theirs, &ours, NULL) || ours->step_count != 1)
        return false;
    const clg_range wanted = ours->steps[0].global;
    /* Outputs are poisoned in any case, so fills before the launch change nothing. */
    const clg_step *step = theirs->steps, *last = &theirs->steps[theirs->step_count - 1];
    while (step < last && step->kind == CLG_FILL)
        step++;
    return step == last && step->kind == CLG_LAUNCH &&
           bind_plan(ours, context->reference->task, kernels, true, NULL) &&
           g_str_equal(step->kernel, ours->steps[0].kernel) && same_arguments(step, ours->steps) &&
           covers(&step->global, &wanted);
}

/* Whether the program launches just what the task's own plan would at that size. */
static bool launches_as_the_task(const Replay *replay, const Signatures *kernels)
{
    const GPtrArray *passes = replay->recorded->mappings;
    const GArray *mappings = passes->pdata[0];
    for (guint i = 0; passes->len == 1 && i < mappings->len; i++)
        if (is_standard(replay->context, &g_array_index(mappings, BufferMapping, i), kernels))
            return true;
    return false;
}

/* A kernel that the program launches in a way of its own must work both that way and the task's.
 * Gives the evidence that stands. */
static Evidence *choose(RecordedRun *recorded, Evidence *own, Evidence *at_task_sizes)
{
    if (own && !own->timing)
        return own;
    if (!at_task_sizes && !own && recorded_run_is_open(recorded))
        recorded_run_needs_review(recorded, REVIEW_TOO_SMALL, NULL, NULL);
    if (at_task_sizes && recorded_run_is_open(recorded) &&
        (!at_task_sizes->timing || at_task_sizes->simulation.findings.count))
        recorded_run_needs_review(recorded, REVIEW_OWN_INTERFACE, NULL, NULL);
    /* A rubric's bounds on counts hold only at the task's sizes. */
    if (own && at_task_sizes && at_task_sizes->simulation.summary && own->simulation.summary) {
        CostList *counts = &own->simulation.summary->warps;
        const CostList at_own_size = *counts;
        *counts = at_task_sizes->simulation.summary->warps;
        at_task_sizes->simulation.summary->warps = at_own_size;
        own->simulation.is_at_own_size = false;
    }
    return own ?: at_task_sizes;
}

Evidence *host_replay(Context *context, RecordedRun *recorded, Evidence *at_task_sizes)
{
    Replay replay = {context, recorded, 0};
    Evidence *own = NULL, *chosen = at_task_sizes;
    if (recorded_run_is_open(recorded) &&
        (!chosen || (!chosen->fault && !launches_as_the_task(&replay, &chosen->kernels)))) {
        Grading *grading = recorded->failed_build ? explain_build(&replay) : replay_passes(&replay);
        own = grading ? grading_finish(grading) : NULL;
        chosen = choose(recorded, own, at_task_sizes);
    }
    if (!chosen || !recorded_run_is_open(recorded))
        chosen = context_new_evidence(context);
    if (own && own != chosen)
        evidence_free(own);
    if (at_task_sizes && at_task_sizes != chosen)
        evidence_free(at_task_sizes);
    if (recorded->fault)
        evidence_set_fault(chosen, recorded->fault->message);
    chosen->host = codec_copy(&host_evidence_codec, &recorded->evidence);
    return chosen;
}
