/* clgrade check, as its users call it. Each example's verdict is tested by clgrade task verify. */
#include "tests/support/support.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXAMPLES "$CHECKOUT/kernels/aplusb/"
#define SIGNATURE                                                                                  \
    "kernel void aplusb(global const float *a, global const float *b, global float *c, uint n)"
#define GIT "git -c user.name=test -c user.email=test@example.invalid"

static Run *check_example(const char *name, const char *options)
{
    return run_shell(NULL, "$CLGRADE check " EXAMPLES "%s --task aplusb %s", name, options);
}

static const char *message_of(const Run *run, const char *rule)
{
    return json_string(comment_with_rule(run->json, rule), "message", NULL);
}

static void assert_comment_at(const Run *run, const char *rule, const char *path, int line)
{
    const cJSON *comment = comment_with_rule(run->json, rule);
    if (!json_string_is(comment, "path", path) || json_number(comment, "line", 0) != line)
        fail_msg("wanted %s at %s:%d:\n%s%s", rule, path, line, run->out, run->err);
}

TEST(a_right_kernel_gets_full_marks_and_consistent_figures)
{
    g_autoptr(Run) run = check_example("early-return.cl", "--json");
    assert_verdict(run, "accepted");
    assert_int_equal(run->status, 0);
    assert_true(json_number(run->json, "score", 0) == 5);
    assert_null(json_first(json_get(run->json, "comments")));
    const cJSON *figures = json_get(run->json, "performance");
    const double n = json_number(figures, "n", 0), seconds = json_number(figures, "seconds", 0);
    assert_true(n > 1 << 24);
    assert_float_equal(json_number(figures, "gb_per_s", 0) * seconds * 1e9 / n, 12, 0.02);
    assert_float_equal(json_number(figures, "gflops", 0) * seconds * 1e9 / n, 1, 0.002);
    assert_true(json_number(figures, "of_peak", 0) > 0);
    assert_true(json_number(figures, "transfer_gb_per_s", 0) > 0);
    assert_contains(json_string(run->json, "review", NULL), "5/5");
}

TEST(results_meet_the_schema)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) run = run_shell(
        folder,
        "for name in early-return one-too-far typo no-tail wrong-name; do"
        " $CLGRADE check " EXAMPLES "$name.cl --task aplusb --json >$name.json; done;"
        " OCL_ICD_VENDORS=$PWD $CLGRADE check " EXAMPLES "typo.cl --task aplusb --json >no.json;"
        " /usr/bin/python3 -m jsonschema $(printf -- '-i %%s ' *.json) "
        "$CHECKOUT/docs/result.schema.json");
    if (run->status != 0)
        fail_msg("%s%s", run->out, run->err);
}

TEST(an_overrun_names_the_element_and_the_guard)
{
    g_autoptr(Run) run = check_example("one-too-far.cl", "--json");
    assert_int_equal(run->status, 1);
    assert_int_equal(cJSON_GetArraySize(json_get(run->json, "comments")), 1);
    assert_contains(message_of(run, "out-of-bounds"), "work-item 127 writes `c[127]`");
    assert_contains(message_of(run, "out-of-bounds"), "guard on line 6");
}

TEST(a_wrong_answer_shows_its_pattern_and_can_be_replayed)
{
    g_autoptr(Run) first = check_example("no-tail.cl", "--json");
    assert_contains(message_of(first, "wrong-answer"), "At n = 513, `c[512]` is never written");
    assert_contains(message_of(first, "wrong-answer"), "The tail, from index 512 on");
    assert_null(json_get(first->json, "performance"));
    g_autofree char *options = g_strconcat(
        "--json --seed ", json_string(json_get(first->json, "environment"), "seed", ""), NULL);
    g_autoptr(Run) again = check_example("no-tail.cl", options);
    assert_string_equal(message_of(first, "wrong-answer"), message_of(again, "wrong-answer"));
    g_autoptr(Run) other = check_example("no-tail.cl", "--json --no-cache");
    /* The messages end with their seeds, so only what comes before shows that the inputs differ. */
    const char *message = message_of(first, "wrong-answer");
    const char *seed = strstr(message, "--seed");
    assert_non_null(seed);
    assert_int_not_equal(strncmp(message, message_of(other, "wrong-answer"), seed - message), 0);

    g_autoptr(Run) group = check_example("first-group.cl", "--json");
    assert_contains(message_of(group, "wrong-answer"), "Only the first work-group");
}

TEST(a_wrong_signature_is_shown_beside_the_wanted_one)
{
    g_autoptr(Run) run = check_example("wrong-name.cl", "");
    assert_contains(run->out, "__kernel void aplusb(__global const float *a");
    assert_contains(run->out, "__kernel void add(__global const float *a");
    assert_lacks(run->out, "\033");
}

TEST(finds_the_task_and_kernel_in_a_checkout)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) starter =
        run_shell(folder, "git init -q . && cp -r $CHECKOUT/tasks/aplusb/starter/* ."
                          " && cd src && echo '// Soon.' >>cl/aplusb.cl &&"
                          " $CLGRADE check --json --task aplusb");
    assert_verdict(starter, "not_submitted");
    g_autoptr(Run) done =
        run_shell(folder, "cd src && cp " EXAMPLES "early-return.cl cl/aplusb.cl &&"
                          " $CLGRADE check --json");
    assert_verdict(done, "accepted");
    g_autoptr(Run) moved = run_shell(folder, "mv src elsewhere && $CLGRADE check . --json");
    assert_string_equal(json_string(json_get(moved->json, "submission"), "path", ""),
                        "elsewhere/cl/aplusb.cl");
    g_autoptr(Run) twice =
        run_shell(folder, "cp -r elsewhere again && $CLGRADE check . --json --task aplusb");
    assert_verdict(twice, "needs_review");
}

TEST(tells_the_task_from_the_kernels_name)
{
    g_autoptr(Run) run = run_shell(NULL, "$CLGRADE check " EXAMPLES "early-return.cl --json");
    assert_true(json_string_is(run->json, "task", "aplusb"));
}

TEST(grades_a_git_ref_and_not_the_working_copy)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) run = run_shell(
        folder,
        "git init -q . && cp " EXAMPLES "early-return.cl aplusb.cl && git add . && " GIT
        " commit -qm one && git update-ref refs/pull/7/head HEAD && echo broken >aplusb.cl &&"
        " $CLGRADE check . --ref refs/pull/7/head --json --task aplusb");
    assert_verdict(run, "accepted");
    assert_string_equal(json_string(json_get(run->json, "submission"), "id", ""), "pr-7");
    assert_int_equal(strlen(json_string(json_get(run->json, "submission"), "commit", "")), 40);
}

TEST(errors_in_includes_point_into_them)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "work/src/cl/aplusb.cl", "#include \"../sum.h\"\n" SIGNATURE "\n{}\n");
    folder_put(folder, "work/src/sum.h", "#line 90\n\nfloat sum(float x) { return y; }\n");
    g_autoptr(Run) run = run_shell(folder, "$CLGRADE check work --json --task aplusb");
    assert_comment_at(run, "build-error", "src/sum.h", 3);
    assert_lacks(run->out, "tempfile");
}

TEST(includes_stay_inside_the_submission)
{
    static const char *const names[] = {"../secret.h", "link.h", ".git/config", "/etc/passwd"};
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "secret.h", "hidden_word\n");
    folder_put(folder, "work/.git/config", "hidden_word\n");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *source = g_strdup_printf("\n#include \"%s\"\n" SIGNATURE "{}\n", names[i]);
        folder_put(folder, "work/aplusb.cl", source);
        g_autoptr(Run) run = run_shell(folder, "ln -sf ../secret.h work/link.h;"
                                               " $CLGRADE check work --json --task aplusb");
        assert_comment_at(run, "missing-include", "aplusb.cl", 2);
        assert_lacks(run->out, "hidden_word");
    }
}

TEST(limits_on_the_source_give_over_limit)
{
    static const char *const makers[] = {
        "head -c 1048577 /dev/zero | tr '\\0' x >aplusb.cl",
        "touch h; (for i in $(seq 257); do echo '#include \"h\"'; done; echo x) >aplusb.cl",
        "(echo '#define X0 1+'; for i in $(seq 40); do echo \"#define X$i X$((i-1)) X$((i-1))\"; "
        "done;"
        " echo 'constant int x = X40 1;') >aplusb.cl",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        g_autoptr(Folder) folder = folder_new();
        g_autoptr(Run) run =
            run_shell(folder, "%s; $CLGRADE check aplusb.cl --json --task aplusb", makers[i]);
        if (i < 2 || !json_string_is(run->json, "verdict", "timeout"))
            assert_verdict(run, "over_limit");
        assert_true(json_number(run->json, "score", -1) == 0);
    }
}

#define BUFFERS "clg_buffer(p, \"a\"), clg_buffer(p, \"b\"), clg_buffer(p, \"c\")"

static Run *check_launch(const char *folder, const char *body, const char *options)
{
    g_autofree char *source = g_strdup_printf(
        "void launch(clg_plan *p, const clg_shape *s, const clg_device *d)\n{ %s }\n", body);
    folder_put(folder, "launch.c", source);
    return run_shell(folder,
                     "cp " EXAMPLES "early-return.cl aplusb.cl;"
                     " $CLGRADE check . --json --task aplusb %s",
                     options);
}

TEST(a_faulty_launch_file_is_the_students_fault)
{
    static const struct {
        const char *body, *verdict, *says;
    } cases[] = {
        {"oops", "build_error", "oops"},
        {"int\u00A0x;", "build_error", "U+00A0"},
        {"*(volatile int *)0 = 0;", "crashed", "launch.c crashed"},
        {"clg_scratch(p, 1ULL << 40);", "over_limit", "scratch buffers"},
        {"clg_launch(p, \"aplusb\", CLG_RANGE(1), CLG_RANGE(1), 1000);", "bad_signature",
         "clg_integer"},
        {"clg_option(p, \"-I/etc\");", "bad_signature", "`-I/etc` is not allowed"},
        {"clg_define(p, \"N\", s->size[0]);", "bad_signature", "depend on the shape"},
        {"clg_launch(p, \"aplusb\", CLG_RANGE(s->size[0] / 4), CLG_RANGE(1), " BUFFERS ");",
         "bad_signature", "At n = 1 the launch plan is refused: in step 1, the global size"},
        {"clg_launch(p, \"aplusb\", CLG_RANGE(1), CLG_RANGE(1 << 20), " BUFFERS
         ", clg_integer(\"n\", 1));",
         "over_limit", "No GPU launches a work-group this large"},
    };
    g_autoptr(Folder) folder = folder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = check_launch(folder, cases[i].body, "");
        assert_verdict(run, cases[i].verdict);
        assert_contains(run->out, cases[i].says);
        if (strstr(run->out, "plan is refused"))
            assert_comment_at(run, strstr(run->out, "over_limit") ? "over-limit" : "bad-launch",
                              "launch.c", strstr(cases[i].body, "clg_option") ? 2 : 1);
    }
}

/* The second run reads the first one's evidence from the cache. */
TEST(a_mistyped_buffer_is_shown_on_its_line_in_either_language)
{
    g_autoptr(Folder) folder = folder_new();
    const char *body = "\nclg_fill(p, clg_buffer(p, \"C %s\"), 0, 4, 0);";
    g_autoptr(Run) english = check_launch(folder, body, "");
    assert_verdict(english, "bad_signature");
    assert_comment_at(english, "bad-launch", "launch.c", 3);
    assert_contains(message_of(english, "bad-launch"), "no buffer `C %s`, only `a`, `b`, `c`.");
    g_autoptr(Run) russian = check_launch(folder, body, "--lang ru");
    assert_contains(message_of(russian, "bad-launch"),
                    "на шаге 1 в задаче нет буфера `C %s`, есть только `a`, `b`, `c`.");
}

TEST(a_fault_in_the_second_kernel_file_is_shown_there)
{
    static const struct {
        const char *body, *rule;
        int line;
    } cases[] = {
        {"c[0] = 0;", "wrong-answer", 3},
        {"c[1L << 40] = 0;", "out-of-bounds", 3},
        {"for (;;) {}", "timeout", 3},
    };
    g_autoptr(Folder) folder = folder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *bad = g_strdup_printf(
            "kernel void aplusb_matrix_bad(global const uint *a, global const uint *b,\n"
            "global uint *c, uint width, uint height)\n{ %s }\n",
            cases[i].body);
        folder_put(folder, "aplusb_matrix_bad.cl", bad);
        folder_put(folder, "aplusb_matrix_good.cl",
                   "kernel void aplusb_matrix_good(global const uint *a, global const uint *b,"
                   " global uint *c, uint w, uint h) { uint x = get_global_id(0),"
                   " i = get_global_id(1) * w + x; if (x < w && i < w * h) c[i] = a[i] + b[i]; }");
        g_autoptr(Run) run =
            run_shell(folder, "$CLGRADE check . --json --task matrix-add --size 64");
        assert_comment_at(run, cases[i].rule, "aplusb_matrix_bad.cl", cases[i].line);
    }
}

TEST(what_the_machine_lacks_is_never_a_low_score)
{
    static const struct {
        const char *setting, *cure;
    } cases[] = {
        {"OCL_ICD_VENDORS=$PWD", "apt-get install pocl-opencl-icd"},
        {"TMPDIR=$PWD/missing", "set TMPDIR"},
    };
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) warm = check_example("early-return.cl", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_shell(
            folder, "%s $CLGRADE check " EXAMPLES "early-return.cl --task aplusb --json --no-cache",
            cases[i].setting);
        assert_verdict(run, "grader_error");
        assert_int_equal(run->status, 3);
        assert_null(json_get(run->json, "score"));
        assert_contains(message_of(run, "grader-error"), cases[i].cure);
        g_autoptr(Run) doctor = run_shell(folder, "%s $CLGRADE doctor", cases[i].setting);
        assert_contains(doctor->out, cases[i].cure);
        assert_int_equal(doctor->status, 3);
    }
    g_autoptr(Run) doctor = run_shell(folder, "$CLGRADE doctor");
    assert_contains(doctor->out, "used for grading");
    assert_int_equal(doctor->status, 0);
}

TEST(a_second_driver_does_not_get_in_the_way)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "missing.icd", "libnonesuch.so\n");
    g_autoptr(Run) run = run_shell(
        folder, "cp ${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/*.icd . && cp pocl.icd second.icd &&"
                " OCL_ICD_VENDORS=$PWD $CLGRADE check " EXAMPLES "early-return.cl --task aplusb"
                " --json --no-cache --device cpu");
    assert_verdict(run, "accepted");
}

static Run *check_with_edited_task(const char *file, const char *edit)
{
    g_autoptr(Folder) folder = folder_new();
    return run_shell(
        folder,
        "cp -r $CHECKOUT/tasks/aplusb own && cp -r $CHECKOUT/reference/aplusb own/reference &&"
        " sed -i '/\\.\\.\\//d' own/task.json && sed -i '%s' own/%s &&"
        " $CLGRADE check " EXAMPLES "early-return.cl --task ./own --json",
        edit, file);
}

TEST(a_bad_task_names_the_cause)
{
    static const struct {
        const char *file, *edit, *says;
    } cases[] = {
        {"task.json", "s/\"safety\"/\"safty\"/", "unknown key \"safty\""},
        {"task.json", "s/: 3/: \"3\"/", "\"correctness\" must be a number"},
        {"task.json", "s/\"format\": 1/\"format\": 2/", "\"format\": 1"},
        {"task.json", "s/src/../", "inside the repository"},
        {"task.json", "3s/,//", "line 4 is not valid JSON"},
        {"reference/reference.c", "s/CLG_SAME_NAMES/&, .expect = 0/", "has no expect"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = check_with_edited_task(cases[i].file, cases[i].edit);
        assert_contains(run->err, cases[i].says);
        assert_int_equal(run->status, 2);
    }
}

TEST(a_crashing_or_wrong_reference_is_never_a_grade)
{
    g_autoptr(Run) crashing =
        check_with_edited_task("reference/reference.c", "s/(void)slack;/*(volatile int *)8 = 0;/");
    assert_verdict(crashing, "grader_error");
    assert_contains(crashing->out, "reference.c crashed");
    g_autoptr(Run) wrong =
        check_with_edited_task("reference/reference.c", "s/= a\\[i\\] + b/= a[i] - b/");
    assert_verdict(wrong, "grader_error");
}

TEST(wrong_usage_exits_with_two)
{
    static const char *const arguments[] = {
        "missing.cl --task aplusb",
        ". --task nonesuch",
        ". --size ten",
        ". --lang xx",
        "one two",
        "kernels/aplusb/typo.cl --task aplusb --device nonesuch",
        "kernels/aplusb/wrong-name.cl",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
        g_autoptr(Run) run = run_shell(NULL, "$CLGRADE check %s", arguments[i]);
        assert_int_equal(run->status, 2);
        assert_string_equal(run->out, "");
        assert_contains(run->err, "clgrade: ");
    }
}

TEST(a_moved_copy_works_for_an_ordinary_user_with_no_cache)
{
    g_autoptr(Folder) folder = folder_new();
    chmod(folder, 0755);
    g_autoptr(Run) run =
        run_shell(folder,
                  "top=$(dirname $CLGRADE); cp -rL $top/bin $top/lib $top/share " EXAMPLES
                  "early-return.cl . &&"
                  " chmod -R a+rX . && XDG_CACHE_HOME=/proc/none %s bin/clgrade check "
                  "early-return.cl --task aplusb --json",
                  geteuid() == 0 ? "setpriv --reuid=4242 --regid=4242 --clear-groups" : "");
    assert_verdict(run, "accepted");
}

TEST(git_works_when_home_is_somebody_elses)
{
    g_autoptr(Folder) folder = folder_new();
    chmod(folder, 0755);
    g_autoptr(Run) run = run_shell(
        folder,
        "top=$(dirname $CLGRADE); cp -rL $top/bin $top/lib $top/share . && mkdir -m 0 home &&"
        " git init -q r && cp " EXAMPLES "typo.cl r/aplusb.cl && git -C r add . && " GIT
        " -C r commit -qm one &&"
        " chmod -R a+rX bin lib share r && HOME=$PWD/home XDG_CACHE_HOME=/proc/none %s bin/clgrade "
        "check r --ref HEAD --json",
        geteuid() == 0 ? "setpriv --reuid=4242 --regid=4242 --clear-groups" : "");
    assert_verdict(run, "build_error");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_kernel_gets_full_marks_and_consistent_figures),
        cmocka_unit_test(results_meet_the_schema),
        cmocka_unit_test(an_overrun_names_the_element_and_the_guard),
        cmocka_unit_test(a_wrong_answer_shows_its_pattern_and_can_be_replayed),
        cmocka_unit_test(a_wrong_signature_is_shown_beside_the_wanted_one),
        cmocka_unit_test(finds_the_task_and_kernel_in_a_checkout),
        cmocka_unit_test(tells_the_task_from_the_kernels_name),
        cmocka_unit_test(grades_a_git_ref_and_not_the_working_copy),
        cmocka_unit_test(errors_in_includes_point_into_them),
        cmocka_unit_test(includes_stay_inside_the_submission),
        cmocka_unit_test(limits_on_the_source_give_over_limit),
        cmocka_unit_test(a_faulty_launch_file_is_the_students_fault),
        cmocka_unit_test(a_mistyped_buffer_is_shown_on_its_line_in_either_language),
        cmocka_unit_test(a_fault_in_the_second_kernel_file_is_shown_there),
        cmocka_unit_test(what_the_machine_lacks_is_never_a_low_score),
        cmocka_unit_test(a_second_driver_does_not_get_in_the_way),
        cmocka_unit_test(a_bad_task_names_the_cause),
        cmocka_unit_test(a_crashing_or_wrong_reference_is_never_a_grade),
        cmocka_unit_test(wrong_usage_exits_with_two),
        cmocka_unit_test(a_moved_copy_works_for_an_ordinary_user_with_no_cache),
        cmocka_unit_test(git_works_when_home_is_somebody_elses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
