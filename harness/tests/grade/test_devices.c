/* What the pipeline makes of everything that a device can do, on scripted devices. */
#include "tests/support/support.h"

#include "grade/grader.h"
#include "review/review.h"
#include "tests/support/scripted_device.h"

static const GradeOptions options = {
    .size = 4096, .no_cache = true, .keep_warm = true, .driver = &scripted_driver};

static Submission *marked_submission(void)
{
    static const char source[] =
        "kernel void aplusb(global const float *a, global const float *b, global float *c, uint n)"
        "{ uint i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; } // " SCRIPTED_MARK "\n";
    g_autoptr(GBytes) bytes = g_bytes_new_static(source, strlen(source));
    return submission_from_bytes("test", "aplusb.cl", bytes);
}

// clang-format off
#define FAILS(with) .action = SCRIPT_PROCESS_ERROR, .code = PROCESS_##with
static const struct {
    const char *name;
    Script script;
    const char *verdict;
    double score; /* -1 for none. */
    const char *says;
} rows[] = {
    {"right", {0}, "accepted", 5, "\"decides\":false"},
    {"slow", {.extra_time = 9}, "too_slow", 4, "this machine's Scripted"},
    {"slow on a CPU", {.extra_time = 9, .is_cpu = true}, "accepted", 5, "\"decides\":true"},
    {"impossibly fast", {.extra_time = -0.99}, "needs_review", -1, "impossible-figure"},
    {"no time at all", {.extra_time = -1}, "grader_error", -1, "gives a launch no time"},
    {"wrong", {.action = SCRIPT_WRONG}, "wrong_answer", 0, "is never written"},
    {"wrong on a CPU", {SCRIPT_WRONG, .is_cpu = true}, "accepted", 5, "runs the code wrongly"},
    {"no build", {.action = SCRIPT_NO_BUILD}, "accepted", 5, "cannot build or launch"},
    {"no launch", {FAILS(OVER_DEVICE)}, "accepted", 5, "cannot build or launch"},
    {"crash", {FAILS(CRASH)}, "crashed", 0, "the kernel crashed"},
    {"crash on a CPU", {FAILS(CRASH), .is_cpu = true}, "accepted", 5, "runs the code wrongly"},
    {"one crash", {FAILS(CRASH), .times = 1}, "accepted", 5, "\"decides\":false"},
    {"everything crashes", {FAILS(CRASH), .is_for_all = true}, "grader_error", -1, "plain.cl fails"},
    {"timeout", {FAILS(TIMEOUT)}, "timeout", 0, "still running"},
    {"one stall", {FAILS(STALLED), .times = 1}, "accepted", 5, "\"decides\":false"},
    {"memory", {FAILS(OVER_MEMORY)}, "over_limit", 0, "of memory"},
    {"output", {FAILS(OVER_OUTPUT)}, "over_limit", 0, "printed more than"},
    {"machine", {.action = SCRIPT_MACHINE_ERROR}, "grader_error", -1, "as scripted"},
    {"machine once", {SCRIPT_MACHINE_ERROR, .times = 1}, "accepted", 5, "\"decides\":false"},
};
// clang-format on

TEST(each_thing_that_a_device_does_gets_its_verdict)
{
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(Submission) submission = marked_submission();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        script = rows[i].script;
        g_autoptr(Grader) grader = grader_new(task, &options, NULL);
        g_autoptr(Evidence) evidence = NULL;
        grader_run_into(grader, &submission, 1, &evidence);
        g_autoptr(cJSON) result = review_result(task, submission, evidence);
        g_autofree char *text = json_print(result, false);
        if (!json_string_is(result, "verdict", rows[i].verdict) ||
            json_number(result, "score", -1) != rows[i].score || !strstr(text, rows[i].says))
            fail_msg("%s: %s", rows[i].name, text);

        /* A field that its codec leaves out would change the result once it is cached. */
        g_autoptr(Evidence) cached = codec_copy(&evidence_codec, evidence);
        g_autoptr(cJSON) again = review_result(task, submission, cached);
        assert_true(cJSON_Compare(result, again, true));
    }
}

TEST(identical_gpus_share_a_class)
{
    enum {
        CLASS = 17
    };
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(Submission) submission = marked_submission();
    Submission *class[CLASS];
    Evidence *evidence[CLASS] = {0};
    for (int i = 0; i < CLASS; i++)
        class[i] = submission;
    script = (Script){.extra_devices = 1};
    g_autoptr(Grader) grader = grader_new(task, &options, NULL);
    grader_run_into(grader, class, CLASS, evidence);
    for (int i = 0; i < CLASS; i++) {
        assert_true(evidence[i]->timing && evidence[i]->timing->is_on_gpu);
        evidence_free(evidence[i]);
    }
    assert_true(script.runs[0] && script.runs[1]);
}

TEST(a_device_builds_only_its_own_languages)
{
    g_autoptr(GBytes) source = g_bytes_new_static("", 0);
    const Job job = {.programs = {&(JobProgram){PROGRAM_OPENCL, source}, 1}};
    Session session = {.device = &(Device){.driver = &scripted_driver}, .job = &job};
    assert_true(session_build(&session, NULL, NULL));
    assert_false(session_is_built(&session));
    assert_contains(session.programs.items->log, "no compiler for this language");
    session_clear(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thing_that_a_device_does_gets_its_verdict),
        cmocka_unit_test(identical_gpus_share_a_class),
        cmocka_unit_test(a_device_builds_only_its_own_languages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
