/* From evidence to a verdict and a score, with nothing run. aplusb gives 3 points for the output,
 * 1 for safety and 1 for speed, or 1 for an output that is right at some sizes. */
#include "tests/support/support.h"

#include "review/review.h"

// clang-format off
#define ONE(Type, ...) {&(Type){__VA_ARGS__}, 1}
#define RIGHT {.shape = "n = 1", .is_right = true}
#define WRONG {.shape = "n = 2", .group = 1, .wrong = {{"c", 0, 2}, .count = 1}}
// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of an initialiser.
#define RIGHT_CASE .cases = {(CaseResult[]){RIGHT}, 1}
#define FAILURE(when, what) .failure = &(Failure){.moment = WHILE_##when, .kind = FAILURE_##what}
#define ESTIMATE(ratio) .estimate = &(SpeedEstimate){.seconds = 1, .plain_seconds = (ratio)}
#define TIMING(ratio, on_gpu) .timing = &(Measurement){.seconds = 1, .vs_plain = (ratio), .is_on_gpu = (on_gpu)}
#define SIMULATED .simulation.summary = &(CostSummary){0}
#define SOUND RIGHT_CASE, SIMULATED, ESTIMATE(1), TIMING(1, false)
#define RACE .simulation.findings = ONE(Finding, .kind = FINDING_RACE)
// NOLINTEND(bugprone-macro-parentheses)

static const struct {
    const char *name;
    Evidence evidence;
    const char *verdict;
    double score; /* -1 for none. */
    const char *rule;
} rows[] = {
    {"all is well", {SOUND}, "accepted", 5, NULL},
    {"a fault outweighs a failure", {.fault = "x", FAILURE(RUNNING, CRASH)}, "grader_error", -1, "grader-error"},
    {"no build", {.builds = ONE(BuildResult, .log = "x")}, "build_error", 0, "build-error"},
    {"the compiler crashes", {FAILURE(BUILDING, CRASH)}, "build_error", 0, "build-error"},
    {"another kernel", {.binding.signature = &(Misfit){.reason = MISFIT_NAME}}, "bad_signature", 0, "bad-signature"},
    {"another type, and wrong", {.binding.mistyped = &(Misfit){.reason = MISFIT_KIND}, .cases = {(CaseResult[]){WRONG}, 1}}, "bad_signature", 0, "bad-signature"},
    {"another type, but right", {.binding.mistyped = &(Misfit){.reason = MISFIT_KIND}, SOUND}, "accepted", 5, NULL},
    {"a senseless plan", {.failure = &(Failure){.kind = FAILURE_PLAN_MISTAKE, .refusal.reason = "x"}}, "bad_signature", 0, "bad-launch"},
    {"wrong everywhere", {.cases = {(CaseResult[]){WRONG}, 1}}, "wrong_answer", 0, "wrong-answer"},
    {"wrong somewhere", {.cases = {(CaseResult[]){RIGHT, WRONG}, 2}}, "wrong_answer", 1, "wrong-answer"},
    {"a late crash", {RIGHT_CASE, FAILURE(RUNNING, CRASH)}, "crashed", 1, "crash"},
    {"a late timeout", {RIGHT_CASE, FAILURE(RUNNING, TIMEOUT)}, "timeout", 1, "timeout"},
    {"a late limit", {RIGHT_CASE, FAILURE(RUNNING, MEMORY)}, "over_limit", 0, "over-limit"},
    {"a race", {SOUND, RACE}, "unsafe", 4, "data-race"},
    {"only a guard band shows it", {.cases = ONE(CaseResult, .is_right = true, .overrun = {"c", 1, 1}), SIMULATED, ESTIMATE(1), TIMING(1, false)}, "unsafe", 4, "out-of-bounds"},
    {"a race, and slow", {RIGHT_CASE, SIMULATED, RACE, ESTIMATE(0.01), TIMING(1, false)}, "unsafe", 3, "too-slow"},
    {"slow by the estimate", {RIGHT_CASE, SIMULATED, ESTIMATE(0.1), TIMING(1, false)}, "too_slow", 4, "too-slow"},
    {"within the estimate's error", {RIGHT_CASE, SIMULATED, ESTIMATE(0.28), TIMING(0.01, false)}, "accepted", 5, NULL},
    {"a GPU outweighs a good estimate", {RIGHT_CASE, SIMULATED, ESTIMATE(1), TIMING(0.28, true)}, "too_slow", 4, "too-slow"},
    {"a GPU outweighs a poor estimate", {RIGHT_CASE, SIMULATED, ESTIMATE(0.1), TIMING(1, true)}, "accepted", 5, NULL},
    {"the device's trouble", {RIGHT_CASE, SIMULATED, ESTIMATE(1), .device_trouble = &(DeviceTrouble){0}}, "accepted", 5, "not-measured"},
    {"nobody can tell", {RIGHT_CASE, SIMULATED, .device_trouble = &(DeviceTrouble){.is_undecided = true}}, "needs_review", -1, "not-simulated"},
    {"an obstacle", {RIGHT_CASE, .simulation.obstacle = &(Finding){0}}, "needs_review", -1, "not-simulated"},
    {"never simulated", {RIGHT_CASE, ESTIMATE(1), TIMING(1, false)}, "grader_error", -1, "grader-error"},
    {"never timed", {RIGHT_CASE, SIMULATED, ESTIMATE(1)}, "grader_error", -1, "grader-error"},
    {"nothing at all", {.fault = NULL}, "grader_error", -1, "grader-error"},
};
// clang-format on

TEST(evidence_gives_its_verdict_and_score_before_and_after_the_cache)
{
    static const char source[] = "kernel void aplusb(global float *c) { c[0] = 1; }\n";
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("test", "aplusb.cl", bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(cJSON) result = review_result(task, submission, &rows[i].evidence);
        const bool has_comment = rows[i].rule ? comment_with_rule(result, rows[i].rule) != NULL
                                              : !json_first(json_get(result, "comments"));
        if (!json_string_is(result, "verdict", rows[i].verdict) ||
            json_number(result, "score", -1) != rows[i].score || !has_comment)
            fail_msg("%s: %s", rows[i].name, json_print(result, false));
        g_autoptr(Evidence) cached = codec_copy(&evidence_codec, &rows[i].evidence);
        g_autoptr(cJSON) again = review_result(task, submission, cached);
        assert_true(cJSON_Compare(result, again, true));
    }
}

/* A field that a table leaves out shows as a gap that is too wide to be padding. */
static void assert_has_no_gap(const Codec *codec)
{
    size_t end = 0;
    for (const Field *field = codec->fields; field->key; field++) {
        if (field->offset < end || field->offset - end >= MIN(field->size, sizeof(void *)))
            fail_msg("a field is missing before \"%s\"", field->key);
        if (field->of && field->of != codec)
            assert_has_no_gap(field->of);
        end = field->offset + field->size;
    }
    if (codec->size - end >= sizeof(void *))
        fail_msg("a field is missing at the end of the table with \"%s\"", codec->fields->key);
}

TEST(the_codecs_cover_the_evidence)
{
    assert_has_no_gap(&evidence_codec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evidence_gives_its_verdict_and_score_before_and_after_the_cache),
        cmocka_unit_test(the_codecs_cover_the_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
