#include "review/verdict.h"

#include "base/language.h"
#include "review/build_comments.h"
#include "review/coverage.h"
#include "review/host_verdict.h"
#include "review/performance.h"
#include "review/run_comments.h"
#include "review/safety_comments.h"
#include "review/speed.h"
#include "review/warp_checks.h"
#include "review/warp_comments.h"
#include "review/warp_counts.h"
#include "task/starter.h"
#include "vgpu/finding.h"

static const struct {
    const char *name, *title;
    bool is_graded;
} verdicts[] = {
    {"not_submitted", N_("Nothing has been submitted yet"), true},
    {"over_limit", N_("The submission is over a limit"), true},
    {"build_error", N_("The code does not compile"), true},
    {"bad_signature", N_("The kernel does not fit its launch"), true},
    {"timeout", N_("It does not finish in time"), true},
    {"crashed", N_("The run crashed"), true},
    {"wrong_answer", N_("The output is wrong"), true},
    {"unsafe", N_("The output is right, but the kernel is unsafe"), true},
    {"too_slow", N_("The output is right, but the kernel is too slow"), true},
    {"accepted", N_("All is well, the task is accepted"), true},
    {"unsupported", N_("Not graded: only OpenCL can be graded here"), false},
    {"needs_review", N_("Not graded: a teacher has to look at this"), false},
    {"grader_error", N_("Not graded: the grader failed, through no fault of yours"), false},
};

static size_t find_verdict(const char *name)
{
    size_t index = 0;
    while (index < G_N_ELEMENTS(verdicts) - 1 && g_strcmp0(verdicts[index].name, name) != 0)
        index++;
    return index;
}

bool verdict_is_graded(const char *verdict)
{
    return verdicts[find_verdict(verdict)].is_graded;
}

const char *verdict_title(const char *verdict)
{
    return _(verdicts[find_verdict(verdict)].title);
}

const char *verdict_grader_error(Review *review, const char *cause)
{
    comment_add(review, "grader-error", "error", _("Grading could not be finished: %s."), cause);
    return "grader_error";
}

/* NULL when there is code to judge. */
static const char *decide_submission(Review *review)
{
    const char *problem = review->submission->problem;
    switch (review->submission->state) {
    case SUBMISSION_MISSING:
        comment_add(review, "not-submitted", "error", _("There is no kernel to grade: %s."),
                    problem);
        return "not_submitted";
    case SUBMISSION_AMBIGUOUS:
        comment_add(
            review, "ambiguous", "error",
            _("The kernel may be in %s. Put it at `%s`, so that it is clear what to grade."),
            problem, review->task->paths[0]);
        return "needs_review";
    case SUBMISSION_OVER_LIMIT:
        comment_add(review, "over-limit", "error", _("The submission is too large: %s."), problem);
        return "over_limit";
    case SUBMISSION_UNSUPPORTED:
        comment_add(review, "unsupported", "error",
                    _("The answer is in %s, and only OpenCL is graded automatically."), problem);
        return "unsupported";
    case SUBMISSION_UNCLEAR_LAUNCH:
        comment_add(review, "unclear-launch", "error",
                    _("How each kernel is launched cannot be read from `%s`. Launch each one there "
                      "by its own name, in one way only, with sizes in plain arithmetic; or put a "
                      "`launch.c` beside the kernels."),
                    problem);
        return "needs_review";
    case SUBMISSION_UNUSABLE:
        comment_add(review, "unusable", "error", _("This cannot be graded as it stands: %s."),
                    problem);
        return "needs_review";
    case SUBMISSION_UNREADABLE:
        return verdict_grader_error(review, problem);
    case SUBMISSION_READY:
        break;
    }
    if (!starter_is_untouched(review->task, review->submission))
        return NULL;
    const GPtrArray *files = review->submission->files;
    comment_add(
        review, "not-submitted", "error",
        _("`%s` is empty or still the starter. Write the kernel, save it, and check again."),
        files->len ? ((const SourceFile *)files->pdata[0])->path : review->task->paths[0]);
    return "not_submitted";
}

static const char *decide_failure(Review *review, const cJSON *failure)
{
    run_comments_failure(review, failure);
    if (json_string_is(failure, "kind", "crash"))
        return json_string_is(failure, "stage", "build") ? "build_error" : "crashed";
    if (json_string_is(failure, "kind", "launch"))
        return "bad_signature";
    return json_string_is(failure, "kind", "timeout") ? "timeout" : "over_limit";
}

/* NULL when the output was right at every size. */
static const char *decide_correctness(Review *review, Outcome *outcome)
{
    const cJSON *evidence = review->evidence, *failure = json_get(evidence, "failure");
    bool any_right = false, any_wrong = false;
    JSON_FOREACH (found, json_get(evidence, "cases")) {
        any_right |= json_flag(found, "right");
        any_wrong |= json_get(found, "wrong") != NULL;
    }
    const bool ran_badly = any_wrong || json_string_is(failure, "stage", "run");
    const cJSON *signature = json_get(evidence, "signature")
                                 ?: ran_badly ? json_get(evidence, "mistyped")
                                              : NULL;
    const bool built = build_comments_add(review);
    outcome->correctness = CHECK_FAILED;
    if (signature) {
        build_comments_signature(review, signature);
        return "bad_signature";
    }
    const char *verdict = failure ? decide_failure(review, failure) : built ? NULL : "build_error";
    if (any_wrong)
        run_comments_wrong_answer(review);
    verdict = verdict ?: any_wrong ? "wrong_answer" : NULL;
    outcome->is_partly_correct = verdict && any_right && !g_str_equal(verdict, "over_limit");
    if (!verdict)
        outcome->correctness = CHECK_PASSED;
    return verdict;
}

static bool add_obstacle(Review *review)
{
    const cJSON *json = json_get(json_get(review->evidence, "simulation"), "obstacle");
    if (!json)
        return false;
    const Finding obstacle = finding_from_json(json);
    comment_place(comment_add(review, "not-simulated", "error",
                              _("The virtual GPU, which checks safety, cannot run what this line "
                                "uses: `%s`. Without that, the grade needs no teacher."),
                              obstacle.element),
                  unit_origin(comment_kernel_unit(review, obstacle.kernel), obstacle.line));
    return true;
}

/* A verdict when the virtual GPU could not do its part, else NULL. */
static const char *excuse_simulation(Review *review)
{
    const cJSON *simulation = json_get(review->evidence, "simulation");
    const cJSON *trouble = json_get(review->evidence, "device_trouble");
    if (add_obstacle(review))
        return "needs_review";
    if (json_flag(trouble, "is_undecided")) {
        comment_add(review, "not-simulated", "error",
                    _("At %s the kernel fails on this machine's driver, which gets some barriers "
                      "wrong. The size is too large for the virtual GPU to tell who is at fault."),
                    json_string(trouble, "shape", ""));
        return "needs_review";
    }
    if (json_flag(simulation, "is_at_own_size") && warp_checks_count(&review->task->rubric))
        return verdict_grader_error(review, "a max_count needs the task's own sizes, and a host "
                                            "program chooses others: use max_ratio in the rubric");
    return json_get(simulation, "warps") ? NULL
                                         : verdict_grader_error(review, "nothing was simulated");
}

static const char *decide_bandwidth(Review *review, Outcome *outcome)
{
    const cJSON *timing = json_get(review->evidence, "timing");
    if (!json_get(review->evidence, "estimate") ||
        (!timing && !json_get(review->evidence, "device_trouble")))
        return verdict_grader_error(review, "nothing was timed");
    if (performance_is_impossible(timing)) {
        comment_add(review, "impossible-figure", "error",
                    _("The measured speed is far beyond the best kernel known for this device, so "
                      "it is not reported."));
        return "needs_review";
    }
    outcome->bandwidth = speed_passes(review) ? CHECK_PASSED : CHECK_FAILED;
    return NULL;
}

static const char *decide_code(Review *review, Outcome *outcome)
{
    const Rubric *rubric = &review->task->rubric;
    const char *wrong = decide_correctness(review, outcome);
    if (g_strcmp0(wrong, "bad_signature") == 0)
        return wrong;
    const bool is_unsafe = safety_comments_add(review, rubric->safety > 0 ? "error" : "warning");
    if (is_unsafe)
        outcome->safety = CHECK_FAILED;
    if (wrong)
        return wrong;

    const char *unchecked = excuse_simulation(review);
    if (unchecked)
        return unchecked;
    if (!is_unsafe)
        outcome->safety = CHECK_PASSED;
    coverage_add_notes(review);
    const char *untimed = decide_bandwidth(review, outcome);
    const bool misses_bound = warp_comments_add(review);
    if (!is_unsafe) {
        speed_add_next_step(review);
        build_comments_qualifiers(review);
    }
    if (untimed)
        return untimed;
    if (is_unsafe && rubric->safety > 0)
        return "unsafe";
    const bool is_slow = outcome->bandwidth == CHECK_FAILED && rubric->bandwidth > 0;
    return is_slow || misses_bound ? "too_slow" : "accepted";
}

Outcome verdict_decide_kernels(Review *review)
{
    Outcome outcome = {.verdict = decide_submission(review)};
    const char *fault = json_string(review->evidence, "fault", NULL);
    if (!outcome.verdict)
        outcome.verdict =
            fault ? verdict_grader_error(review, fault) : decide_code(review, &outcome);
    if (review->submission->launch_is_inferred)
        comment_add(review, "inferred-launch", "note",
                    _("The kernels were launched as in `%s`, at round sizes like that program's."),
                    json_string(json_get(review->task->json, "host_code"), "path", ""));
    return outcome;
}

const char *verdict_decide_case(Review *review)
{
    const char *verdict = decide_submission(review);
    const char *fault = json_string(review->evidence, "fault", NULL);
    if (verdict || fault)
        return verdict ?: verdict_grader_error(review, fault);
    verdict = decide_correctness(review, &(Outcome){0});
    const bool is_unsafe =
        g_strcmp0(verdict, "bad_signature") != 0 && safety_comments_add(review, "error");
    return verdict ?: add_obstacle(review) ? "needs_review" : is_unsafe ? "unsafe" : "accepted";
}

Outcome verdict_decide(Review *review)
{
    Outcome outcome =
        review->task->host ? host_verdict_decide(review) : verdict_decide_kernels(review);
    const char *doubt = review->whole->doubt;
    if (doubt && verdict_is_graded(outcome.verdict) &&
        g_strcmp0(outcome.verdict, "accepted") != 0) {
        /* Summaries show the first comment as the cause. */
        cJSON *comment = comment_add(review, "in-doubt", "error", "%s", doubt);
        cJSON_InsertItemInArray(review->comments, 0,
                                cJSON_DetachItemViaPointer(review->comments, comment));
        outcome.verdict = "needs_review";
    }
    return outcome;
}
