/* A pass can be misread, or depend on work that the host does, so a replay that goes wrong counts
 * against the student only when something else bears it out: see is_to_blame. */
#include "grade/pass_replay.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "grade/host_safety.h"
#include "grade/pipeline.h"
#include "grade/second_opinion.h"

enum {
    /* How far one size may be below its even share of the least problem. */
    LOPSIDEDNESS = 16,
    /* All of a program's replays may take this many times its own time limit. */
    REPLAY_TIME_FACTOR = 2,
};

/* One program's passes on their way through the pipeline. */
typedef struct {
    Context *context;
    RecordedRun *recorded;
    bool times_fastest;
    double spent_seconds;
    LIST(Evidence) decided;
    Grading *fastest; /* Not yet among those. */
} Replay;

Grading *pass_replay_grading(Context *context, const RecordedRun *recorded,
                             const ProgramOrigins *sources)
{
    const ProgramOrigins programs = project_find_programs(recorded->submission, sources);
    Grading *grading =
        grading_new_owning(context, project_kernels(recorded->submission, &programs));
    grading->evidence->programs = programs;
    return grading;
}

bool pass_replay_case(const Context *context, const PassPlan *recorded, JobCase *one,
                      GError **error)
{
    g_autoptr(GArray) problems =
        reference_one_problem(context->reference, &context->device->facts, &recorded->shape, error);
    if (!problems)
        return false;
    *one = (JobCase){.use = CASE_TIMED, .problem = g_array_index(problems, Problem, 0)};
    /* The task's variants are not the program's. */
    if (context->reference->task->variant_names)
        *strrchr(one->problem.text, ',') = '\0';
    g_autoptr(clg_plan) blank = plan_blank(context->reference, &one->problem);
    return (one->plan = plan_from_recording(recorded->plan, blank, error));
}

/* NULL, with the cause, when there can be no such job. */
static Grading *new_job(const Replay *replay, const PassPlan *plan, GError **error)
{
    g_autoptr(Grading) grading =
        pass_replay_grading(replay->context, replay->recorded, &plan->programs);
    JobCase one;
    if (grading->submission->state != SUBMISSION_READY)
        return error_set_null(error, ERROR_LIMIT, "%s", grading->submission->problem);
    if (!pass_replay_case(replay->context, plan, &one, error))
        return NULL;
    grading->job.origin = LAUNCH_RECORDED;
    grading->only_seed = plan->seed;
    grading->evidence->is_untimed = !replay->times_fastest;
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

static void name_kernels(Evidence *evidence, const Pass *pass, const clg_plan *plan)
{
    FOR_EACH (const char, name, pass->kernels) {
        NamePair *pair = LIST_ADD(evidence->launched);
        g_autofree char *renamed = g_strconcat(name, PASS_PLAN_RENAMED, NULL);
        SET_TEXT(pair->name, name);
        SET_TEXT(pair->value, name);
        for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
            if (g_str_has_prefix(step->kernel, renamed))
                SET_TEXT(pair->value, step->kernel);
    }
    evidence->launch_count = plan_launch_count(plan);
    list_first(&evidence->kernels, evidence->launched.items[evidence->launched.count - 1].value);
}

/* A program's own buffers are its to overwrite, but the next lap of ours would need them. */
bool pass_replay_is_right(const Evidence *pass)
{
    const CaseResult *found = pass->cases.items;
    return !pass->fault && !pass->failure && pass->cases.count &&
           !cases_first_wrong(&pass->cases) && found->is_right &&
           (pass->is_untimed || !found->changed_input.length);
}

static bool is_unsafe(const Evidence *evidence)
{
    return evidence->simulation.findings.count || evidence->cases.items->overrun.length;
}

/* Runs the pass once. NULL, with the cause, when it cannot be run with that plan; and with none
 * when it is too much work for the virtual GPU, and the device lacks its language. */
static Grading *try_plan(const Replay *replay, const Pass *pass, const PassPlan *plan,
                         GError **error)
{
    g_autoptr(Grading) grading = new_job(replay, plan, error);
    if (!grading)
        return NULL;
    Evidence *evidence = grading->evidence;
    pipeline_run(grading, STAGE_CHECK);
    if (pass_replay_is_right(evidence))
        pipeline_run(grading, STAGE_SIMULATE_RECORDED);
    if (evidence->cases.count || evidence->fault || evidence->simulation.obstacle ||
        evidence->failure) {
        name_kernels(evidence, pass, grading->job.cases.items->plan);
        return g_steal_pointer(&grading);
    }
    if (evidence->binding.signature)
        return error_set_null(error, ERROR_LIMIT,
                              "a kernel has a parameter that a plan cannot fill");
    if (!grading_lacks_compiler(grading) || !session_is_built(&grading->simulator))
        return error_set_null(error, ERROR_LIMIT, "the kernels do not build outside the program");
    return NULL;
}

/* Secret inputs are fair to a program that is right on its own only if they have its range. */
static bool inputs_are_fair(const Context *context)
{
    return !context->reference->task->has_forms || json_get(context->task->json, "range");
}

/* The program's own check proves nothing then, since it was written for the full size. */
static bool size_may_explain(const Replay *replay, const Evidence *evidence)
{
    return replay->recorded->scale != SCALE_FULL && evidence->cases.count &&
           evidence->cases.items->wrong.is_near_model && !evidence->simulation.findings.count;
}

static bool is_to_blame(const Replay *replay, const Pass *pass, const PassPlan *plan,
                        const Evidence *evidence)
{
    const RecordedRun *recorded = replay->recorded;
    const WrongOutput *wrong =
        evidence->cases.count ? &evidence->cases.items->wrong : &(WrongOutput){0};
    const bool is_last = pass == recorded->passes.list.items + recorded->passes.list.count - 1;
    const bool program_failed =
        !host_outcome_succeeded(&recorded->outcome) && !recorded->blames_file;
    const bool is_whole = plan->has_every_lap && !pass->partial_read && !plan->foreign;
    if (!wrong->count && !evidence->failure)
        return false;
    if (replay->context->task->host->fixed_interface || pass->answer_upload ||
        (evidence->failure && evidence->failure->ending != RUN_FINISHED) ||
        (wrong->count && is_whole && wrong->unwritten == wrong->first.length))
        return true;
    if (size_may_explain(replay, evidence))
        return false;
    if (pass->own == OWN_OUTPUT_RIGHT)
        return is_whole && (inputs_are_fair(replay->context) || wrong->unwritten);
    /* An output that is mostly right shows that the program is for this problem. But a model's
     * values may be only one right answer of many, as with random sampling. */
    const bool fits_task = is_whole &&
                           (replay->context->task->host->model ? wrong->unwritten : wrong->count) &&
                           2 * (wrong->count - wrong->unwritten) < wrong->first.length;
    return (program_failed && (is_last || pass->own == OWN_OUTPUT_WRONG)) ||
           (pass->own == OWN_OUTPUT_WRONG && fits_task);
}

static void doubt(const Replay *replay, const Pass *pass, const Evidence *evidence)
{
    const RecordedCall *foreign = pass->plans.items->foreign;
    if (evidence->cases.count && evidence->cases.items->is_right)
        recorded_run_doubts_call(replay->recorded, REVIEW_CHANGES_INPUT, pass->launch);
    else if (pass->own != OWN_OUTPUT_WRONG && foreign)
        recorded_run_doubts_call(replay->recorded, REVIEW_FOREIGN_UPLOAD, foreign);
    else if (pass->own != OWN_OUTPUT_WRONG && pass->partial_read)
        recorded_run_doubts_call(replay->recorded, REVIEW_DATA_DEPENDENT, pass->partial_read);
    else if (size_may_explain(replay, evidence))
        recorded_run_doubts_call(replay->recorded, REVIEW_NEAR_MODEL, pass->launch);
    else
        recorded_run_doubts_call(replay->recorded, REVIEW_DIFFERS, pass->launch);
}

/* The program chose the shape, and we would have to generate it. */
static ReviewReason refuse_plan(const Replay *replay, const PassPlan *plan)
{
    const HostSettings *settings = replay->context->task->host;
    const clg_plan *steps = g_bytes_get_data(plan->plan, NULL);
    double bytes = 0;
    for (guint i = 0; i < steps->buffer_count; i++)
        bytes += steps->buffers[i].bytes;
    if (reference_shape_size(replay->context->reference->task, &plan->shape) > settings->max_size ||
        bytes > settings->memory_bytes / 2.0)
        return REVIEW_TOO_LARGE;
    if (plan->may_carry_answer)
        return REVIEW_FOREIGN_UPLOAD;
    return replay->spent_seconds > REPLAY_TIME_FACTOR * settings->seconds ? REVIEW_TOO_LONG
                                                                          : REVIEW_NONE;
}

/* The job of the plan that does best, and that plan; NULL, with a reason for review, when none can
 * be run. Of wrong ones the best has every lap, since the others' faults may be of our making. */
static Grading *try_plans(Replay *replay, const Pass *pass, const PassPlan **chosen)
{
    g_autoptr(Grading) best = NULL;
    FOR_ITEMS (plan, pass->plans) {
        const ReviewReason refusal = refuse_plan(replay, plan);
        g_autoptr(GError) error = NULL;
        g_autoptr(Grading) grading = refusal ? NULL : try_plan(replay, pass, plan, &error);
        /* This plan may be the one that is right. */
        if (!grading && !refusal && !error && best && !pass_replay_is_right(best->evidence))
            g_clear_pointer(&best, grading_free);
        if (!grading && !best && !pass->is_overwritten)
            recorded_run_needs_review(replay->recorded,
                                      refusal
                                          ?: error ? REVIEW_NOT_REPLAYABLE
                                                   : REVIEW_CUDA_TOO_SLOW,
                                      pass->launch, error ? error->message : NULL);
        if (!grading && !best)
            break;
        if (!grading)
            continue;
        replay->spent_seconds += grading->run_seconds;
        const Evidence *evidence = grading->evidence;
        const bool is_right = pass_replay_is_right(evidence);
        /* Of all findings, only an unset value can come from a plan that leaves something out. */
        const bool may_do_better =
            !is_right || (is_unsafe(evidence) && evidence->simulation.findings.count &&
                          evidence->simulation.findings.items->kind == FINDING_UNSET);
        const bool is_final = evidence->fault || evidence->simulation.obstacle || !may_do_better;
        const bool was_right = best && pass_replay_is_right(best->evidence);
        if (!best || is_final || is_right > was_right ||
            (is_right == was_right && plan->has_every_lap > (*chosen)->has_every_lap)) {
            g_clear_pointer(&best, grading_free);
            best = g_steal_pointer(&grading);
            *chosen = plan;
        }
        if (is_final)
            break;
    }
    return g_steal_pointer(&best);
}

/* A matrix of one row can be as large as the task asks and still be no test of anything. */
static bool is_worth_a_grade(const Context *context, const clg_shape *shape)
{
    const clg_task *task = context->reference->task;
    const double least = context->task->host->min_size;
    double smallest = INFINITY;
    const guint count = reference_size_count(task);
    for (guint i = 0; i < count; i++)
        smallest = fmin(smallest, shape->size[i]);
    return reference_shape_size(task, shape) >= least &&
           smallest * LOPSIDEDNESS >= pow(least, 1.0 / count);
}

/* A kernel that takes bytes on purpose says so in its parameter's name. */
static void find_size_in_bytes(RecordedRun *recorded, const Pass *pass, const Evidence *evidence)
{
    const clg_plan *plan = g_bytes_get_data(pass->plans.items->plan, NULL);
    const guint64 bytes = plan->buffers[0].bytes;
    const clg_step *launch = plan->steps;
    while (launch->kind != CLG_LAUNCH)
        launch++;
    const Signature *kernel = bind_find_kernel(&evidence->kernels, launch->kernel);
    const char *culprit = NULL;
    for (guint i = 0; kernel && i < MIN(launch->argument_count, kernel->parameters.count); i++) {
        const clg_argument *argument = &launch->arguments[i];
        if (argument->kind == CLG_INTEGER && argument->value == bytes / sizeof(guint32))
            return;
        if (argument->kind == CLG_INTEGER && argument->value == bytes &&
            !text_has_match(kernel->parameters.items[i].name, "(?i)byte"))
            culprit = kernel->parameters.items[i].name;
    }
    if (!culprit || plan->buffers[1].bytes == bytes * sizeof(guint32))
        return;
    HostFinding *finding = recorded_run_add_finding(recorded, RULE_SIZE_IN_BYTES, pass->launch);
    SET_TEXT(finding->subject, culprit);
    finding->amounts[0] = bytes;
    finding->amounts[1] = bytes / (double)sizeof(guint32);
}

void pass_replay_review_calls(RecordedRun *recorded, const Pass *pass, const Evidence *evidence)
{
    if (pass->unread_bytes) {
        HostFinding *finding = recorded_run_add_finding(recorded, RULE_SHORT_READ, pass->read);
        finding->amounts[0] = pass->read->record.transfer.bytes;
        finding->amounts[1] = finding->amounts[0] + pass->unread_bytes;
    }
    if (pass->answer_upload && !pass_replay_is_right(evidence))
        recorded_run_add_finding(recorded, RULE_ANSWER_FROM_HOST, pass->answer_upload);
    find_size_in_bytes(recorded, pass, evidence);
}

static void keep(Replay *replay, Grading *taken)
{
    g_autofree Evidence *evidence = grading_finish(taken);
    evidence->is_untimed |= !evidence_has_speed(evidence);
    *LIST_ADD(replay->decided) = *evidence;
}

static double rate_of(const Grading *grading)
{
    const SpeedEstimate *estimate = grading->evidence->estimate;
    return grading->job.cases.items->problem.n /
           (estimate && grading_lacks_compiler(grading) ? estimate->seconds : grading->run_seconds);
}

/* A model has one answer for each set of kernels, and a program may run them on other data too. */
static bool has_no_model_answer(const Replay *replay, const Pass *pass)
{
    if (!replay->context->task->host->model || pass->own == OWN_OUTPUT_RIGHT)
        return false;
    FOR_ITEMS (other, replay->recorded->passes.list)
        if (other->own == OWN_OUTPUT_RIGHT && other->kernels->len == pass->kernels->len &&
            g_str_equal(other->kernels->pdata[0], pass->kernels->pdata[0]))
            return true;
    return false;
}

/* Another pass that launches only some of this one's kernels, or NULL. */
static const Pass *find_lesser_pass(const Passes *passes, const Pass *pass)
{
    FOR_ITEMS (other, passes->list) {
        bool is_lesser = other->kernels->len < pass->kernels->len;
        FOR_EACH (const char, name, other->kernels)
            is_lesser &= g_ptr_array_find_with_equal_func(pass->kernels, name, g_str_equal, NULL);
        if (is_lesser)
            return other;
    }
    return NULL;
}

/* A variant may finish with another's kernels. But if those give the answer alone, its own have
 * done nothing, and do not count as launched. */
static void forget_idle_kernels(const Replay *replay, const Pass *pass, const PassPlan *plan,
                                Evidence *evidence)
{
    const Pass *lesser = find_lesser_pass(&replay->recorded->passes, pass);
    if (!lesser)
        return;
    PassPlan shorter = *plan;
    g_autoptr(GBytes) steps = shorter.plan = pass_plan_keeping(plan, lesser->kernels);
    g_autoptr(Grading) grading = try_plan(replay, lesser, &shorter, NULL);
    if (!grading || !pass_replay_is_right(grading->evidence))
        return;
    const NamePairs all = evidence->launched;
    evidence->launched = grading->evidence->launched;
    grading->evidence->launched = all;
}

static void replay_pass(Replay *replay, const Pass *pass)
{
    RecordedRun *recorded = replay->recorded;
    const PassPlan *plan = NULL;
    g_autoptr(Grading) grading =
        has_no_model_answer(replay, pass) ? NULL : try_plans(replay, pass, &plan);
    Evidence *evidence = grading ? grading->evidence : NULL;
    const bool is_right = evidence && pass_replay_is_right(evidence);
    if (!evidence || (pass->is_overwritten && !is_right && !evidence->fault))
        return;
    evidence->pass_number = (int)(pass - recorded->passes.list.items);
    pass_replay_review_calls(recorded, pass, evidence);
    if (!is_right && !evidence->fault && !evidence->simulation.obstacle) {
        if (!is_to_blame(replay, pass, plan, evidence)) {
            doubt(replay, pass, evidence);
            return;
        }
        if (!evidence->simulation.summary)
            second_opinion_seek(grading);
        if (!evidence->simulation.summary && pass_replay_is_right(evidence))
            host_safety_summarise(grading);
    }
    if (is_right)
        forget_idle_kernels(replay, pass, plan, evidence);
    /* Then the program has stopped for something that the replay does not show. */
    if (is_right && pass->own == OWN_OUTPUT_WRONG && !host_outcome_succeeded(&recorded->outcome))
        recorded->evidence.may_be_cut_short = true;
    evidence->is_too_small =
        !is_worth_a_grade(replay->context, &grading->job.cases.items->problem.shape);
    if (replay->times_fastest && is_right && !evidence->is_too_small &&
        (!replay->fastest || rate_of(grading) > rate_of(replay->fastest))) {
        Grading *slower = replay->fastest;
        replay->fastest = grading;
        grading = slower;
    }
    if (grading)
        keep(replay, g_steal_pointer(&grading));
}

/* Compiles the kernels that the program failed to build. */
static void explain_build(Replay *replay)
{
    const RecordedCall *build = replay->recorded->failed_build;
    const Problem *problem = context_timed_problem(replay->context);
    g_autoptr(clg_plan) blank = plan_blank(replay->context->reference, problem);
    PassPlan plan = {.shape = problem->shape};
    pass_plan_add_program(&plan.programs, blank, build->object->creation->text, build->text);
    plan.plan = plan_to_bytes(blank);
    g_autoptr(Grading) grading = new_job(replay, &plan, NULL);
    pass_plan_clear(&plan);
    if (grading)
        grading->evidence->pass_number = (int)replay->recorded->passes.list.count;
    if (grading && !pipeline_run(grading, STAGE_COMPILE))
        keep(replay, g_steal_pointer(&grading));
    else
        recorded_run_needs_review(replay->recorded, REVIEW_BUILDS_FOR_US, build, NULL);
}

/* Faults and failures are proved from the first evidence alone. */
static int weight(const Evidence *evidence)
{
    return evidence->fault                                        ? 4
           : evidence->failure || evidence_failed_build(evidence) ? 3
           : !pass_replay_is_right(evidence)                      ? 2
                                                                  : evidence_has_speed(evidence);
}

static Evidence *gather(Replay *replay)
{
    Evidence *first = replay->decided.items;
    bool any_counts = false;
    FOR_ITEMS (evidence, replay->decided) {
        first = weight(evidence) > weight(first) ? evidence : first;
        any_counts |= !evidence->is_too_small || !pass_replay_is_right(evidence);
    }
    HostEvidence *host = &replay->recorded->evidence;
    host->is_about_one_pass = host->review_reason && any_counts;
    if (!any_counts && !host->review_reason)
        recorded_run_needs_review(replay->recorded, first ? REVIEW_TOO_SMALL : REVIEW_DIFFERS, NULL,
                                  NULL);
    if (!first)
        return NULL;
    Evidence *gathered = g_memdup2(first, sizeof *first);
    FOR_ITEMS (evidence, replay->decided)
        if (evidence != first)
            *LIST_ADD(gathered->other_passes) = *evidence;
    g_free(replay->decided.items);
    if (!any_counts)
        g_clear_pointer(&gathered, evidence_free);
    return gathered;
}

void pass_replay_add(Evidence *first, Evidence *taken)
{
    FOR_ITEMS (other, taken->other_passes)
        *LIST_ADD(first->other_passes) = *other;
    g_clear_pointer(&taken->other_passes.items, g_free);
    taken->other_passes.count = 0;
    *LIST_ADD(first->other_passes) = *taken;
    g_free(taken);
}

Evidence *pass_replay_all(Context *context, RecordedRun *recorded, bool times_fastest)
{
    Replay replay = {context, recorded, .times_fastest = times_fastest};
    FOR_ITEMS (pass, recorded->passes.list)
        replay_pass(&replay, pass);
    if (recorded->failed_build)
        explain_build(&replay);
    if (replay.fastest) {
        pipeline_run(replay.fastest, STAGE_TIME);
        if (grading_lacks_compiler(replay.fastest))
            replay.fastest->evidence->device_trouble =
                g_memdup2(&(DeviceTrouble){TROUBLE_REFUSED, .detail = DEVICE_LACKS_LANGUAGE},
                          sizeof(DeviceTrouble));
        keep(&replay, replay.fastest);
    }
    return gather(&replay);
}
