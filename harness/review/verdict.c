#include "review/verdict.h"

#include "base/language.h"
#include "review/build_comments.h"
#include "review/coverage.h"
#include "review/performance.h"
#include "review/run_comments.h"
#include "review/safety_comments.h"
#include "review/speed.h"
#include "review/warp_checks.h"
#include "review/warp_comments.h"
#include "task/starter.h"

static const struct {
    const char *name, *title;
    bool is_graded;
} verdicts[] = {
    [VERDICT_NOT_SUBMITTED] = {"not_submitted", N_("Nothing has been submitted yet"), true},
    [VERDICT_OVER_LIMIT] = {"over_limit", N_("The submission is over a limit"), true},
    [VERDICT_BUILD_ERROR] = {"build_error", N_("The code does not compile"), true},
    [VERDICT_BAD_SIGNATURE] = {"bad_signature", N_("The kernel does not fit its launch"), true},
    [VERDICT_TIMEOUT] = {"timeout", N_("It does not finish in time"), true},
    [VERDICT_CRASHED] = {"crashed", N_("The run crashed"), true},
    [VERDICT_WRONG_ANSWER] = {"wrong_answer", N_("The output is wrong"), true},
    [VERDICT_INCOMPLETE] = {"incomplete", N_("A required kernel is missing"), true},
    [VERDICT_UNSAFE] = {"unsafe", N_("The output is right, but the kernel is unsafe"), true},
    [VERDICT_TOO_SLOW] = {"too_slow", N_("The output is right, but the kernel is too slow"), true},
    [VERDICT_ACCEPTED] = {"accepted", N_("All is well, the task is accepted"), true},
    [VERDICT_UNSUPPORTED] = {"unsupported", N_("Not graded: the grader cannot run this answer"),
                             false},
    [VERDICT_NEEDS_REVIEW] = {"needs_review", N_("Not graded: a teacher has to look at this"),
                              false},
    [VERDICT_GRADER_ERROR] = {"grader_error",
                              N_("Not graded: the grader failed, through no fault of yours"),
                              false},
};

const char *verdict_name(Verdict verdict)
{
    return verdicts[verdict].name;
}

Verdict verdict_from_name(const char *name)
{
    Verdict verdict = VERDICT_NONE + 1;
    while (verdict < VERDICT_GRADER_ERROR && !g_str_equal(verdicts[verdict].name, name))
        verdict++;
    return verdict;
}

bool verdict_is_graded(Verdict verdict)
{
    return verdicts[verdict].is_graded;
}

const char *verdict_title(Verdict verdict)
{
    return _(verdicts[verdict].title);
}

Verdict verdict_grader_error(Review *review, const char *cause)
{
    comment_add(review, RULE_GRADER_ERROR, SEVERITY_ERROR, _("Grading could not be finished: %s."),
                cause);
    return VERDICT_GRADER_ERROR;
}

/* VERDICT_NONE when there is code to grade. */
static Verdict decide_submission(Review *review)
{
    /* Each message takes the submission's problem, and may take the kernel's proper path. */
    static const struct {
        Rule rule;
        Verdict verdict;
        const char *message;
    } states[] = {
        [SUBMISSION_MISSING] = {RULE_NOT_SUBMITTED, VERDICT_NOT_SUBMITTED,
                                N_("There is no kernel to grade: %s.")},
        [SUBMISSION_AMBIGUOUS] =
            {RULE_AMBIGUOUS, VERDICT_NEEDS_REVIEW,
             N_("The kernel may be in %s. Put it at `%s`, so that it is clear what to grade.")},
        [SUBMISSION_OVER_LIMIT] = {RULE_OVER_LIMIT, VERDICT_OVER_LIMIT,
                                   N_("The submission is too large: %s.")},
        [SUBMISSION_UNSUPPORTED] =
            {RULE_UNSUPPORTED, VERDICT_UNSUPPORTED,
             N_("The answer is in %s. Vulkan, and CUDA that a host program launches, are not "
                "graded automatically.")},
        [SUBMISSION_UNCLEAR_LAUNCH] =
            {RULE_UNCLEAR_LAUNCH, VERDICT_NEEDS_REVIEW,
             N_("`%s` chooses how the kernels are launched, and this task does not run host "
                "programs. Put a `launch.c` beside the kernels. To grade whole programs, an "
                "instructor runs `clgrade init --from`.")},
        [SUBMISSION_UNUSABLE] = {RULE_UNUSABLE, VERDICT_NEEDS_REVIEW,
                                 N_("This cannot be graded as it stands: %s.")},
    };
    const SubmissionState state = review->submission->state;
    if (state == SUBMISSION_UNREADABLE)
        return verdict_grader_error(review, review->submission->problem);
    if (state != SUBMISSION_READY) {
        comment_add(review, states[state].rule, SEVERITY_ERROR, _(states[state].message),
                    review->submission->problem, review->task->paths[0]);
        return states[state].verdict;
    }
    if (!starter_is_untouched(review->task, review->submission))
        return VERDICT_NONE;
    const GPtrArray *files = review->submission->files;
    comment_add(
        review, RULE_NOT_SUBMITTED, SEVERITY_ERROR,
        _("`%s` is empty or still the starter. Write the kernel, save it, and check again."),
        files->len ? ((const SourceFile *)files->pdata[0])->path : review->task->paths[0]);
    return VERDICT_NOT_SUBMITTED;
}

static Verdict decide_failure(Review *review, const Failure *failure)
{
    run_comments_failure(review, failure);
    if (failure->kind == FAILURE_CRASH)
        return failure->moment == WHILE_BUILDING ? VERDICT_BUILD_ERROR : VERDICT_CRASHED;
    if (failure->kind == FAILURE_PLAN_MISTAKE)
        return VERDICT_BAD_SIGNATURE;
    return failure->kind == FAILURE_TIMEOUT ? VERDICT_TIMEOUT : VERDICT_OVER_LIMIT;
}

/* VERDICT_NONE when the output was right at every size. */
static Verdict decide_correctness(Review *review, Outcome *outcome)
{
    const Evidence *evidence = review->evidence;
    const Failure *failure = evidence->failure;
    const bool any_wrong = cases_first_wrong(&evidence->cases);
    const bool ran_badly = any_wrong || (failure && failure->moment == WHILE_RUNNING);
    const Misfit *signature = evidence->binding.signature
                                  ?: ran_badly ? evidence->binding.mistyped
                                               : NULL;
    const bool built = build_comments_add(review);
    outcome->correctness = CHECK_FAILED;
    if (signature) {
        build_comments_signature(review, signature);
        return VERDICT_BAD_SIGNATURE;
    }
    Verdict verdict = failure ? decide_failure(review, failure)
                      : built ? VERDICT_NONE
                              : VERDICT_BUILD_ERROR;
    if (any_wrong)
        run_comments_wrong_answer(review);
    verdict = verdict ?: any_wrong ? VERDICT_WRONG_ANSWER : VERDICT_NONE;
    outcome->is_partly_correct =
        verdict && verdict != VERDICT_OVER_LIMIT && cases_have_right(&evidence->cases);
    if (!verdict)
        outcome->correctness = CHECK_PASSED;
    return verdict;
}

/* VERDICT_NONE when the virtual GPU has met nothing that it cannot run. */
static Verdict add_obstacle(Review *review)
{
    const Finding *obstacle = review->evidence->simulation.obstacle;
    if (obstacle)
        comment_place(
            comment_add(review, RULE_NOT_SIMULATED, SEVERITY_ERROR,
                        _("The virtual GPU, which checks safety, cannot run what this line "
                          "uses: `%s`. Without that, the grade needs no teacher."),
                        obstacle->element),
            comment_kernel_line(review, obstacle->kernel, obstacle->line));
    return !obstacle                       ? VERDICT_NONE
           : comment_is_about_cuda(review) ? VERDICT_UNSUPPORTED
                                           : VERDICT_NEEDS_REVIEW;
}

/* It may not even have compiled, so nothing else is known about it. */
static bool is_unrunnable_cuda(const Review *review)
{
    return review->evidence->simulation.obstacle && comment_is_about_cuda(review);
}

/* A verdict when the virtual GPU could not do its part, else VERDICT_NONE. */
static Verdict excuse_simulation(Review *review)
{
    const Simulation *simulation = &review->evidence->simulation;
    const DeviceTrouble *trouble = review->evidence->device_trouble;
    if (simulation->obstacle)
        return add_obstacle(review);
    if (trouble && trouble->is_undecided) {
        comment_add(review, RULE_NOT_SIMULATED, SEVERITY_ERROR,
                    _("At %s the kernel fails on this machine's driver, which gets some barriers "
                      "wrong. The size is too large for the virtual GPU to tell who is at fault."),
                    trouble->shape);
        return VERDICT_NEEDS_REVIEW;
    }
    if (simulation->is_at_own_size && warp_checks_count(&review->task->rubric))
        return verdict_grader_error(review, "a max_count needs the task's own sizes, and a host "
                                            "program chooses others: use max_ratio in the rubric");
    return simulation->summary ? VERDICT_NONE
                               : verdict_grader_error(review, "nothing was simulated");
}

static Verdict decide_bandwidth(Review *review, Outcome *outcome)
{
    const Measurement *timing = review->evidence->timing;
    if (!review->evidence->estimate || (!timing && !review->evidence->device_trouble))
        return verdict_grader_error(review, "nothing was timed");
    if (timing && performance_is_impossible(timing)) {
        comment_add(review, RULE_IMPOSSIBLE_FIGURE, SEVERITY_ERROR,
                    _("The measured speed is far beyond the best kernel known for this device, so "
                      "it is not reported."));
        return VERDICT_NEEDS_REVIEW;
    }
    outcome->bandwidth = speed_passes(review) ? CHECK_PASSED : CHECK_FAILED;
    return VERDICT_NONE;
}

static Verdict decide_code(Review *review, Outcome *outcome)
{
    const Rubric *rubric = &review->task->rubric;
    if (is_unrunnable_cuda(review))
        return add_obstacle(review);
    const Verdict wrong = decide_correctness(review, outcome);
    if (wrong == VERDICT_BAD_SIGNATURE)
        return wrong;
    const bool is_unsafe =
        safety_comments_add(review, rubric->safety > 0 ? SEVERITY_ERROR : SEVERITY_WARNING);
    if (is_unsafe)
        outcome->safety = CHECK_FAILED;
    if (wrong)
        return wrong;

    const Verdict unchecked = excuse_simulation(review);
    if (unchecked)
        return unchecked;
    if (!is_unsafe)
        outcome->safety = CHECK_PASSED;
    coverage_add_notes(review);
    const bool is_timed = !review->evidence->is_untimed;
    const Verdict untimed = is_timed ? decide_bandwidth(review, outcome) : VERDICT_NONE;
    const bool misses_bound = warp_comments_add(review);
    if (!is_unsafe && is_timed)
        speed_add_next_step(review);
    if (!is_unsafe)
        build_comments_qualifiers(review);
    if (untimed)
        return untimed;
    if (is_unsafe && rubric->safety > 0)
        return VERDICT_UNSAFE;
    const bool is_slow = outcome->bandwidth == CHECK_FAILED && rubric->bandwidth > 0;
    return is_slow || misses_bound ? VERDICT_TOO_SLOW : VERDICT_ACCEPTED;
}

Outcome verdict_decide(Review *review)
{
    Outcome outcome = {.verdict = decide_submission(review)};
    const char *fault = review->evidence->fault;
    if (!outcome.verdict)
        outcome.verdict =
            fault ? verdict_grader_error(review, fault) : decide_code(review, &outcome);
    return outcome;
}

Verdict verdict_decide_case(Review *review)
{
    Verdict verdict = decide_submission(review);
    if (verdict || review->evidence->fault)
        return verdict ?: verdict_grader_error(review, review->evidence->fault);
    if (is_unrunnable_cuda(review))
        return add_obstacle(review);
    verdict = decide_correctness(review, &(Outcome){0});
    const bool is_unsafe =
        verdict != VERDICT_BAD_SIGNATURE && safety_comments_add(review, SEVERITY_ERROR);
    return verdict ?: add_obstacle(review) ?: is_unsafe ? VERDICT_UNSAFE : VERDICT_ACCEPTED;
}

void verdict_apply_doubt(Review *review, Outcome *outcome)
{
    const char *doubt = review->whole->doubt;
    if (!doubt && review->evidence->may_launch_otherwise)
        doubt = _("The host code may launch the kernel in another way than it was checked with. "
                  "Put a `launch.c` beside the kernel, which says how to launch it at any size.");
    if (!doubt || !verdict_is_graded(outcome->verdict) || outcome->verdict == VERDICT_ACCEPTED)
        return;
    /* Summaries show the first comment as the cause. */
    cJSON *comment = comment_add(review, RULE_IN_DOUBT, SEVERITY_ERROR, "%s", doubt);
    cJSON_InsertItemInArray(review->comments, 0,
                            cJSON_DetachItemViaPointer(review->comments, comment));
    outcome->verdict = VERDICT_NEEDS_REVIEW;
}
