#include "review/program_verdict.h"

#include "base/language.h"
#include "review/coverage.h"
#include "review/host_comments.h"
#include "review/program_comments.h"
#include "review/warp_checks.h"
#include "review/warp_counts.h"
#include "task/starter.h"

static int compare_passes(const void *left, const void *right)
{
    return ((const PassReview *)left)->review.evidence->pass_number -
           ((const PassReview *)right)->review.evidence->pass_number;
}

static void open_passes(PassReviews *passes, const Review *whole)
{
    LIST_ADD(*passes)->review.evidence = whole->evidence;
    FOR_ITEMS (other, whole->evidence->other_passes)
        LIST_ADD(*passes)->review.evidence = other;
    qsort(passes->items, passes->count, sizeof *passes->items, compare_passes);
    FOR_ITEMS (pass, *passes) {
        const Evidence *evidence = pass->review.evidence;
        pass->task = *whole->task;
        pass->task.rubric.warps = g_array_new(false, false, sizeof(WarpCheck));
        pass->kernels = project_kernels(whole->submission, &evidence->programs);
        pass->review =
            (Review){&pass->task, pass->kernels, evidence, cJSON_CreateArray(), whole->submission};
    }
}

static bool is_right(const PassReview *pass)
{
    return pass->outcome.correctness == CHECK_PASSED && verdict_is_graded(pass->outcome.verdict);
}

/* Whether the check is about the pass, and how it reads there: a renamed kernel has its whole pass
 * counted. */
static bool fit_check(const PassReview *pass, const WarpCheck *check, WarpCheck *fitted)
{
    const RequiredKernel *required = pass->variant->required;
    *fitted = *check;
    fitted->kernel = variants_planned_name(pass, check->kernel);
    if (!warp_counts_simulated(&pass->review) || pass->review.evidence->is_too_small)
        return false;
    if (!check->kernel || pass->task.host->fixed_interface) {
        fitted->kernel = check->kernel;
        return true;
    }
    FOR_ITEMS (named, pass->task.rubric.kernels)
        if (g_strcmp0(named->name, check->kernel) == 0)
            return named == required;
    return fitted->kernel;
}

/* A program may try several group sizes, and one that meets the bound is enough. With a fixed
 * interface, the bounds are for the task's own sizes. */
static const PassReview *pass_for_check(const ProgramVerdict *program, const WarpCheck *check,
                                        WarpCheck *fitted)
{
    const PassReview *chosen = NULL;
    FOR_ITEMS (pass, program->passes) {
        WarpCheck here;
        if (pass->task.host->fixed_interface && pass->review.evidence->simulation.is_at_own_size)
            continue;
        if (!fit_check(pass, check, &here) || (chosen && !warp_check_passes(&pass->review, &here)))
            continue;
        chosen = pass;
        *fitted = here;
        if (warp_check_passes(&pass->review, &here))
            break;
    }
    return chosen;
}

static void share_out_checks(const ProgramVerdict *program, const Rubric *rubric)
{
    FOR_VALUES (const WarpCheck, check, rubric->warps) {
        WarpCheck fitted = *check;
        const PassReview *chosen = pass_for_check(program, check, &fitted);
        if (!chosen && !rubric->kernels.count)
            chosen = program->passes.items;
        if (chosen)
            g_array_append_val(chosen->task.rubric.warps, fitted);
        /* The variant's other passes get no advice against waste that the task asks for. */
        FOR_ITEMS (pass, program->passes)
            if (pass != chosen && warp_check_allows_waste(check) && fit_check(pass, check, &fitted))
                g_array_append_vals(pass->task.rubric.warps,
                                    &(WarpCheck){check->rule, fitted.kernel, .bound = WARP_EXEMPT},
                                    1);
    }
}

static bool has_comment(const cJSON *comments, const cJSON *comment)
{
    const char *key = json_get(comment, "line") ? "line" : "message";
    JSON_FOREACH (known, comments)
        if (json_string_is(known, "rule", json_string(comment, "rule", "")) &&
            json_string_is(known, "severity", json_string(comment, "severity", "")) &&
            !g_strcmp0(json_string(known, "path", NULL), json_string(comment, "path", NULL)) &&
            cJSON_Compare(json_get(known, key), json_get(comment, key), true))
            return true;
    return false;
}

static CheckStatus worse(CheckStatus a, CheckStatus b)
{
    return a == CHECK_SKIPPED || b == CHECK_FAILED ? b : a;
}

static Outcome decide_passes(ProgramVerdict *program, Review *whole)
{
    Outcome all = {.verdict = VERDICT_ACCEPTED};
    FOR_ITEMS (pass, program->passes) {
        const Outcome own = pass->outcome = verdict_decide(&pass->review);
        g_autoptr(cJSON) earlier = cJSON_Duplicate(whole->comments, true);
        JSON_FOREACH (comment, pass->review.comments)
            if (!has_comment(earlier, comment))
                cJSON_AddItemToArray(whole->comments, cJSON_Duplicate(comment, true));
        all.verdict = MAX(all.verdict, own.verdict);
        all.correctness = worse(all.correctness, own.correctness);
        all.safety = worse(all.safety, own.safety);
        all.bandwidth = worse(all.bandwidth, own.bandwidth);
        all.is_partly_correct |=
            own.is_partly_correct || (is_right(pass) && whole->task->rubric.kernels.count);
        if (!program->shown || own.bandwidth != CHECK_SKIPPED)
            program->shown = &pass->review;
    }
    all.is_partly_correct &= all.correctness == CHECK_FAILED;
    if (all.correctness != CHECK_PASSED && all.safety == CHECK_PASSED)
        all.safety = CHECK_SKIPPED;
    return all;
}

static CheckStatus kernel_status(const ProgramVerdict *program, const RequiredKernel *required)
{
    CheckStatus status = CHECK_SKIPPED;
    FOR_ITEMS (pass, program->passes)
        if (pass->variant->required == required &&
            (!is_right(pass) || !pass->review.evidence->is_too_small))
            status = worse(status, is_right(pass) ? CHECK_PASSED : CHECK_FAILED);
    return status;
}

static bool is_missing(const ProgramVerdict *program, const RequiredKernel *required)
{
    return required->points > 0 && kernel_status(program, required) == CHECK_SKIPPED;
}

/* The starter's own kernels earn no points for being right, safe or fast. */
static bool has_own_work(const ProgramVerdict *program, const Rubric *rubric)
{
    FOR_ITEMS (required, rubric->kernels)
        if (required->points > 0 && !is_missing(program, required))
            return true;
    return !rubric->kernels.count;
}

static void add_missing_kernel(Review *whole, const RequiredKernel *required, int number)
{
    cJSON *comment =
        required->name
            ? comment_add(whole, RULE_MISSING_KERNEL, SEVERITY_ERROR,
                          _("The task asks for the kernel `%s`, but the program never launches it "
                            "and reads its result."),
                          required->name)
            : comment_add(whole, RULE_MISSING_KERNEL, SEVERITY_ERROR,
                          _("The task asks for %u variants, each with a kernel of its own, but the "
                            "program never launches number %d and reads its result."),
                          whole->task->rubric.kernels.count, number);
    json_set(comment, "path", NULL);
}

/* A pass that could not be decided matters unless every required kernel has been found without it.
 */
static Verdict decide_missing(const ProgramVerdict *program, Review *whole,
                              const RequiredKernel *unclear)
{
    const Rubric *rubric = &whole->task->rubric;
    HostEvidence host = *whole->evidence->host;
    bool any_missing = false;
    FOR_ITEMS (required, rubric->kernels)
        any_missing |= is_missing(program, required);
    if (any_missing && host.may_be_cut_short && !host.review_reason)
        host.review_reason = REVIEW_OWN_RUN_DIFFERS;
    cJSON *doubt = host.review_reason ? program_comments_review_reason(whole, &host) : NULL;
    if (doubt && (any_missing || !rubric->kernels.count))
        return VERDICT_NEEDS_REVIEW;
    if (doubt) {
        json_set_string(doubt, "severity", comment_severity_name(SEVERITY_NOTE));
        comment_append(doubt,
                       _("The task does not require this pass, so it is left out of the grade."));
    }
    if (unclear) {
        json_set(comment_add(whole, RULE_MISSING_KERNEL, SEVERITY_ERROR,
                             _("The program launches a kernel of its own, but not `%s`. Only a "
                               "teacher can tell whether it stands in for that one."),
                             unclear->name),
                 "path", NULL);
        return VERDICT_NEEDS_REVIEW;
    }
    const char *shared = variants_shared_name(&program->passes, whole);
    if (shared) {
        json_set(comment_add(whole, RULE_MISSING_KERNEL, SEVERITY_ERROR,
                             _("The program uses `%s` in several ways: from other files, with "
                               "other options or in other sequences of launches. Only a teacher "
                               "can tell whether these are the variants that the task asks for."),
                             shared),
                 "path", NULL);
        return VERDICT_NEEDS_REVIEW;
    }
    FOR_ITEMS (required, rubric->kernels)
        if (is_missing(program, required))
            add_missing_kernel(whole, required, (int)(required - rubric->kernels.items) + 1);
    return any_missing ? VERDICT_INCOMPLETE : VERDICT_ACCEPTED;
}

static Outcome decide_replays(ProgramVerdict *program, Review *whole)
{
    open_passes(&program->passes, whole);
    const RequiredKernel *unclear = variants_assign(&program->passes, whole);
    share_out_checks(program, &whole->task->rubric);
    Outcome outcome = decide_passes(program, whole);
    const Verdict missing = decide_missing(program, whole, unclear);
    outcome.verdict = MAX(outcome.verdict, missing);
    if (!has_own_work(program, &whole->task->rubric))
        outcome = (Outcome){.verdict = outcome.verdict};
    if (outcome.correctness != CHECK_PASSED || whole->task->host->fixed_interface)
        return outcome;
    if (whole->task->rubric.bandwidth > 0 && outcome.bandwidth == CHECK_SKIPPED &&
        verdict_is_graded(outcome.verdict))
        outcome.verdict = verdict_grader_error(whole, "nothing was timed");
    const Evidence *last = program->passes.items[program->passes.count - 1].review.evidence;
    if (last->cases.count)
        program_comments_replayed(whole, program->passes.count, last->cases.items->shape,
                                  outcome.safety == CHECK_PASSED ? last->simulation.sampled : 0);
    return outcome;
}

static Verdict decide_stop(Review *review, const HostEvidence *host)
{
    program_comments_stop(review, host);
    if (host->ending >= COMMAND_OVER_TIME)
        return host->ending == COMMAND_OVER_TIME ? VERDICT_TIMEOUT : VERDICT_OVER_LIMIT;
    if (host->stop == HOST_STOPPED_IN_BUILD)
        return VERDICT_BUILD_ERROR;
    if (host->is_starter)
        return VERDICT_NOT_SUBMITTED;
    if (host->ending != COMMAND_EXITED || host->detail)
        return VERDICT_CRASHED;
    return starter_is_untouched(review->task, review->submission) ? VERDICT_NOT_SUBMITTED
                                                                  : VERDICT_WRONG_ANSWER;
}

Outcome program_verdict_decide(ProgramVerdict *program, Review *whole)
{
    const HostEvidence *host = whole->evidence->host;
    if (whole->submission->state != SUBMISSION_READY)
        return verdict_decide(whole);
    if (!whole->submission->project) {
        program_comments_error(
            whole, RULE_NOT_SUBMITTED,
            _("This task takes the whole project, with its host code and build files, and "
              "not the kernel alone."),
            NULL);
        return (Outcome){.verdict = VERDICT_NOT_SUBMITTED};
    }
    if (whole->evidence->fault)
        return (Outcome){.verdict = verdict_grader_error(whole, whole->evidence->fault)};

    Outcome outcome = {.verdict = host_evidence_is_unsupported(host) ? VERDICT_UNSUPPORTED
                                                                     : VERDICT_NEEDS_REVIEW};
    if (host->review_reason && !host->is_about_one_pass)
        program_comments_review_reason(whole, host);
    else if (host->stop)
        outcome = (Outcome){decide_stop(whole, host), .correctness = CHECK_FAILED};
    else
        outcome = decide_replays(program, whole);
    outcome.penalty = host_comments_add(whole);
    return outcome;
}

double program_verdict_add_kernels(const ProgramVerdict *program, const Rubric *rubric,
                                   cJSON *checks)
{
    double total = 0;
    FOR_ITEMS (required, rubric->kernels) {
        if (required->points == 0)
            continue;
        const int number = (int)(required - rubric->kernels.items) + 1;
        const bool passed = kernel_status(program, required) == CHECK_PASSED;
        cJSON *check = json_append_object(checks);
        if (required->name)
            json_set_printf(check, "name", "kernel:%s", required->name);
        else
            json_set_printf(check, "name", "kernel:%d", number);
        json_set_string(check, "title", _("Required kernel"));
        total += check_set_points(check,
                                  passed                  ? CHECK_PASSED
                                  : program->passes.count ? CHECK_FAILED
                                                          : CHECK_SKIPPED,
                                  passed ? required->points : 0, required->points);
    }
    return total;
}

CheckStatus program_verdict_warp_status(const ProgramVerdict *program, const WarpCheck *check)
{
    WarpCheck fitted;
    const PassReview *pass = pass_for_check(program, check, &fitted);
    bool is_right_throughout = pass;
    FOR_ITEMS (other, program->passes)
        if (pass && (other->variant == pass->variant || !pass->variant->required))
            is_right_throughout &= is_right(other);
    if (!is_right_throughout)
        return CHECK_SKIPPED;
    return warp_check_passes(&pass->review, &fitted) ? CHECK_PASSED : CHECK_FAILED;
}

cJSON *program_verdict_counts(const ProgramVerdict *program)
{
    g_autoptr(cJSON) by_name = cJSON_CreateObject();
    FOR_ITEMS (pass, program->passes) {
        g_autoptr(cJSON) kernels = warp_counts_describe(&pass->review);
        JSON_FOREACH (kernel, kernels) {
            const char *name = json_string(kernel, "name", "");
            if (json_get(kernel, "simulated") || !json_get(by_name, name))
                json_set_copy(by_name, name, kernel);
        }
    }
    cJSON *list = cJSON_CreateArray();
    while (by_name->child)
        cJSON_AddItemToArray(list, cJSON_DetachItemViaPointer(by_name, by_name->child));
    return list;
}

static bool lists(const cJSON *coverage, const cJSON *line)
{
    JSON_FOREACH (known, json_get(coverage, "unreached"))
        if (cJSON_Compare(known, line, true))
            return true;
    return false;
}

/* A line has never run if every pass that was built from its file says so. */
cJSON *program_verdict_coverage(const ProgramVerdict *program)
{
    g_autoptr(cJSON) each = cJSON_CreateArray();
    cJSON *all = NULL;
    FOR_ITEMS (pass, program->passes)
        cJSON_AddItemToArray(each, coverage_describe(&pass->review) ?: cJSON_CreateNull());
    JSON_FOREACH (coverage, each) {
        if (cJSON_IsNull(coverage))
            continue;
        all = all ?: cJSON_Parse("{\"unreached\": [], \"sizes_in_part\": 0}");
        json_set_number(all, "sizes_in_part",
                        json_number(all, "sizes_in_part", 0) +
                            json_number(coverage, "sizes_in_part", 0));
        JSON_FOREACH (line, json_get(coverage, "unreached")) {
            bool is_unreached = !lists(all, line);
            for (guint i = 0; i < program->passes.count; i++)
                is_unreached &= !submission_file(program->passes.items[i].kernels,
                                                 json_string(line, "path", "")) ||
                                lists(cJSON_GetArrayItem(each, (int)i), line);
            if (is_unreached)
                cJSON_AddItemToArray(json_get(all, "unreached"), cJSON_Duplicate(line, true));
        }
    }
    return all;
}

void program_verdict_clear(ProgramVerdict *program)
{
    FOR_ITEMS (pass, program->passes) {
        g_array_unref(pass->task.rubric.warps);
        submission_free(pass->kernels);
        cJSON_Delete(pass->review.comments);
    }
    g_free(program->passes.items);
}
