#include "review/review.h"

#include <math.h>

#include "base/install.h"
#include "base/language.h"
#include "base/text.h"
#include "review/coverage.h"
#include "review/cuda_words.h"
#include "review/performance.h"
#include "review/program_verdict.h"
#include "review/results.h"
#include "review/speed.h"
#include "review/verdict.h"
#include "review/warp_checks.h"
#include "review/warp_counts.h"

enum {
    SCHEMA = 1,
    MAX_COMMENTS = 20,
};

/* Returns the points earned. */
static double add_checks(cJSON *checks, const Rubric *rubric, const Outcome *outcome)
{
    const bool is_correct = outcome->correctness == CHECK_PASSED;
    const struct {
        const char *name, *title;
        CheckStatus status;
        double points, consolation;
    } table[] = {
        {"correctness", N_("Right output"), outcome->correctness, rubric->correctness,
         outcome->is_partly_correct ? rubric->partly_correct : 0},
        {"safety", N_("Memory safety"), outcome->safety, rubric->safety, 0},
        {"bandwidth", N_("Speed"), outcome->bandwidth, rubric->bandwidth, 0},
    };
    double total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (table[i].points == 0)
            continue;
        const double score =
            is_correct && table[i].status == CHECK_PASSED ? table[i].points : table[i].consolation;
        cJSON *check = json_append_object(checks);
        json_set_string(check, "name", table[i].name);
        json_set_string(check, "title", _(table[i].title));
        total += check_set_points(check, table[i].status, score, table[i].points);
    }
    return total;
}

static cJSON *final_comments(const Review *review)
{
    for (cJSON *comment = review->comments->child; comment && comment_is_about_cuda(review);
         comment = comment->next) {
        g_autofree char *message = cuda_words_apply(json_string(comment, "message", ""));
        json_set_string(comment, "message", message);
    }
    cJSON *sorted = cJSON_CreateArray();
    int count = 0;
    for (Severity severity = 0; severity < SEVERITIES; severity++)
        JSON_FOREACH (comment, review->comments)
            if (json_string_is(comment, "severity", comment_severity_name(severity)) &&
                count++ < MAX_COMMENTS)
                cJSON_AddItemToArray(sorted, cJSON_Duplicate(comment, true));
    return sorted;
}

static cJSON *describe_submission(const Submission *submission)
{
    const SourceFile *kernel = submission->files->len ? submission->files->pdata[0] : NULL;
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "id", submission->id);
    json_set_string(json, "commit", submission->commit);
    json_set_string(json, "path", kernel ? kernel->path : NULL);
    json_set_string(json, "sha256", submission->sha256);
    if (kernel && submission->files->len > 1)
        json_set_string(json, "path_sha256", text_hash_bytes(kernel->bytes));
    return json;
}

cJSON *review_environment(const Environment *environment)
{
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "device", environment->device);
    json_set_string(json, "driver", environment->driver);
    json_set_string(json, "clgrade", install_version());
    json_set_string(json, "seed", environment->seed);
    json_set(json, "sandbox", environment->device ? cJSON_CreateBool(environment->sandbox) : NULL);
    return json;
}

/* Source that a program put together itself has no path or line. */
static void unplace_generated_source(cJSON *comments)
{
    for (cJSON *comment = comments->child; comment; comment = comment->next)
        if (g_str_has_prefix(json_string(comment, "path", ""), PROJECT_NO_FILE)) {
            json_set(comment, "path", NULL);
            json_set(comment, "line", NULL);
        }
}

void review_summarise(cJSON *result)
{
    const char *title = verdict_title(result_verdict(result));
    if (json_get(result, "score"))
        json_set_printf(result, "summary", _("%s, %s/%s points"), title,
                        text_score(json_number(result, "score", 0)),
                        text_score(json_number(result, "max_score", 0)));
    else
        json_set_string(result, "summary", title);
}

/* Rounded once, here, so that no two outputs can round it differently. */
static double round_score(double score)
{
    return round(score * 100) / 100;
}

static CheckStatus warp_status(const Review *review, const Outcome *outcome, const WarpCheck *check)
{
    if (outcome->correctness != CHECK_PASSED || !warp_counts_simulated(review))
        return CHECK_SKIPPED;
    return warp_check_passes(review, check) ? CHECK_PASSED : CHECK_FAILED;
}

cJSON *review_result(const Task *task, const Submission *submission, const Evidence *evidence)
{
    g_autoptr(cJSON) comments = cJSON_CreateArray();
    Review whole = {task, submission, evidence, comments, submission};
    g_auto(ProgramVerdict) program = {0};
    Outcome outcome =
        task->host ? program_verdict_decide(&program, &whole) : verdict_decide(&whole);
    verdict_apply_doubt(&whole, &outcome);
    const Review *review = program.shown ?: &whole;
    cJSON *checks = cJSON_CreateArray();
    double score = program_verdict_add_kernels(&program, &task->rubric, checks);
    score += add_checks(checks, &task->rubric, &outcome);
    FOR_VALUES (const WarpCheck, check, task->rubric.warps)
        score += warp_check_add(checks, check,
                                task->host ? program_verdict_warp_status(&program, check)
                                           : warp_status(review, &outcome, check));
    score = fmax(0, score - outcome.penalty);
    for (cJSON *check = checks->child; check; check = check->next) {
        json_set_number(check, "score", round_score(json_number(check, "score", 0)));
        json_set_number(check, "max_score", round_score(json_number(check, "max_score", 0)));
    }

    cJSON *result = cJSON_CreateObject();
    json_set_number(result, "schema", SCHEMA);
    json_set_string(result, "task", task->name);
    json_set_string(result, "verdict", verdict_name(outcome.verdict));
    json_set_number(result, "score", verdict_is_graded(outcome.verdict) ? round_score(score) : NAN);
    json_set_number(result, "max_score", round_score(task_max_score(task)));
    review_summarise(result);
    json_set_string(result, "language", language_current());
    json_set(result, "submission", describe_submission(submission));
    json_set(result, "checks", checks);
    json_set(result, "performance",
             outcome.bandwidth == CHECK_SKIPPED || !review->evidence->timing
                 ? NULL
                 : performance_from_timing(review->evidence->timing));
    json_set(result, "estimate",
             outcome.bandwidth == CHECK_SKIPPED ? NULL : speed_describe_estimate(review));
    json_set(result, "kernels",
             task->host ? program_verdict_counts(&program) : warp_counts_describe(review));
    json_set(result, "coverage",
             task->host ? program_verdict_coverage(&program) : coverage_describe(review));
    unplace_generated_source(comments);
    whole.submission = review->submission;
    json_set(result, "comments", final_comments(&whole));
    json_set(result, "environment", review_environment(&evidence->environment));
    return result;
}

cJSON *review_one_case(const Task *task, const Submission *submission, const Evidence *evidence,
                       const char *shape)
{
    g_autoptr(cJSON) comments = cJSON_CreateArray();
    Review review = {task, submission, evidence, comments, submission};
    const Verdict verdict = verdict_decide_case(&review);
    cJSON *result = cJSON_CreateObject();
    json_set_string(result, "task", task->name);
    json_set_string(result, "verdict", verdict_name(verdict));
    json_set_printf(result, "summary", "%s (%s)",
                    verdict == VERDICT_ACCEPTED ? _("This case is right and safe")
                                                : verdict_title(verdict),
                    shape);
    json_set_string(result, "language", language_current());
    json_set(result, "comments", final_comments(&review));
    return result;
}

cJSON *review_failure(const Task *task, const Submission *submission, const GError *cause)
{
    return review_result(task, submission, &(Evidence){.fault = cause->message});
}
