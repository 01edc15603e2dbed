/* `make verify-tasks` covers the built-in tasks; these tests cover the commands. */
#include "authoring/mutants.h"
#include "tests/support/support.h"

/* These sizes are too small to time, so there is no pass mark. */
#define NEW_TASK "$CLGRADE task new blur >/dev/null && sed -i s/0.3333/0/ blur/task.json && "
#define VERIFY "$CLGRADE task verify ./blur --size 70001"

TEST(mutants_change_guards_barriers_and_indices_only)
{
    g_autoptr(GString) source = g_string_new("#include <x.h>\n"
                                             "kernel void k(global int *restrict p, int n) {\n"
                                             "    local int t[4]; // i < n\n"
                                             "    for (int i = 0; i < n; i++)\n"
                                             "        if (i >= 2) p[t[i] % 2] = 1;\n"
                                             "    barrier(A | (B));\n"
                                             "}\n");
    static const char *const changed[] = {"if (i > 2) p[t", "    (void)0;\n}",
                                          "p[(t[i] % 2) + 1] = 1"};
    g_autoptr(GArray) mutants = mutants_make(source);
    assert_int_equal(mutants->len, G_N_ELEMENTS(changed));
    for (guint i = 0; i < G_N_ELEMENTS(changed); i++) {
        const Mutant *mutant = &g_array_index(mutants, Mutant, i);
        assert_contains(mutant->text, changed[i]);
        assert_int_equal(mutant->line, i == 1 ? 6 : 5);
    }
    g_autoptr(GBytes) idle = mutants_do_nothing(source);
    assert_contains(g_bytes_get_data(idle, NULL), "int n) { return;\n");
}

TEST(a_new_task_is_fair_outside_the_checkout)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) run = run_shell(folder, NEW_TASK VERIFY);
    assert_contains(run->out, "blur: passed");
    assert_contains(run->out, "Caught 5 of 5 mutants");
    assert_int_equal(run->status, 0);
}

TEST(round_sizes_let_a_mutant_survive_and_an_example_pass)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) run =
        run_shell(folder, NEW_TASK "sed -i -E 's/[{][{][1-9][0-9]*[}]/{{128}/g; s/ [+] 21[}]/}/'"
                                   " blur/reference/reference.c && "
                                   "$CLGRADE task verify ./blur --size 65536");
    assert_contains(run->out, "FAIL  accepted         5  survivor plain.cl:5, guard loosened");
    assert_contains(run->out, "one-too-far.cl\n        Expected unsafe.");
    assert_int_equal(run->status, 1);
}

TEST(a_broken_plain_kernel_is_explained)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) run =
        run_shell(folder, NEW_TASK "sed -i 's|/ 3|/ 4|' blur/reference/plain.cl && " VERIFY);
    assert_contains(run->out, "FAIL  wrong_answer     0  plain.cl");
    assert_contains(run->out, "but should be");
    assert_int_equal(run->status, 1);
}

TEST(faults_in_a_tasks_files_are_named)
{
    static const struct {
        const char *script, *cause;
    } cases[] = {
        {"$CLGRADE task new blur", "blur is already there"},
        {"$CLGRADE task new 'two words'", "Latin letters"},
        {"$CLGRADE task", "list | new NAME"},
        {"rm blur/examples/one-too-far.cl; " VERIFY, "line 3: there is no example"},
        {"touch blur/examples/extra.cl; " VERIFY, "has no row for extra.cl"},
        {"sed -i 's/\t4\t/\tfour\t/' blur/examples/expected.tsv; " VERIFY,
         "\"four\" is not a number"},
        {"rm -r blur/starter; " VERIFY, "has no starter"},
        {"rm blur/reference/plain.cl; " VERIFY, "plain.cl"},
        {"sed -i 's/\"rubric\"/\"host\": {}, &/' blur/task.json; " VERIFY, "in \"host\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Folder) folder = folder_new();
        g_autoptr(Run) run = run_shell(folder, NEW_TASK "%s", cases[i].script);
        assert_contains(run->err, cases[i].cause);
        assert_int_equal(run->status, 2);
    }
}

TEST(init_gives_the_starter_and_keeps_work)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "src/kernels/defines.h", "// mine\n");
    g_autoptr(Run) run = run_shell(folder, "$CLGRADE init --task matrix-add >&2; ls -A >&2; "
                                           "cat src/kernels/defines.h >&2; $CLGRADE check --json");
    assert_contains(run->err, "Kept src/kernels/defines.h");
    assert_contains(run->err, "statement.en.md");
    assert_contains(run->err, "\nsrc\n// mine\n");
    assert_lacks(run->err, ".github");
    assert_true(json_string_is(run->json, "task", "matrix-add"));
    assert_true(json_string_is(run->json, "verdict", "not_submitted"));
}

TEST(a_task_with_host_code_grades_kernels_and_sends_programs_to_be_recorded)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) kernels =
        run_shell(folder, "mkdir -p old work/src/cl && cp $CHECKOUT/reference/aplusb/plain.cl "
                          "work/src/cl/aplusb.cl && "
                          "cp -r $CHECKOUT/reference/aplusb old/reference && "
                          "sed -i 's/CLG_SAME_NAMES/.host_checked = checked, .host_simulated = "
                          "simulated, &/' old/reference/reference.c && "
                          "echo '{\"format\": 1, \"name\": \"old\", \"paths\": "
                          "[\"src/cl/aplusb.cl\"], \"rubric\": {\"correctness\": 5}, "
                          "\"host_code\": {\"path\": \"src/main.cpp\", \"kernels\": [\"aplusb\"], "
                          "\"sizes\": [\"n\"], "
                          "\"buffers\": {\"a_gpu\": \"a\"}, \"geometry\": \"WorkSize\", "
                          "\"launch\": \"exec\"}}' >old/task.json && "
                          "$CLGRADE check work --task ./old --size 5000 --json");
    assert_int_equal(json_number(kernels->json, "score", 0), 5);
    g_autoptr(Run) program =
        run_shell(folder, "touch work/src/main.cpp && $CLGRADE check work --task ./old --json");
    assert_true(json_string_is(program->json, "verdict", "needs_review"));
    assert_contains(program->out, "clgrade init --from");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutants_change_guards_barriers_and_indices_only),
        cmocka_unit_test(a_new_task_is_fair_outside_the_checkout),
        cmocka_unit_test(round_sizes_let_a_mutant_survive_and_an_example_pass),
        cmocka_unit_test(a_broken_plain_kernel_is_explained),
        cmocka_unit_test(faults_in_a_tasks_files_are_named),
        cmocka_unit_test(init_gives_the_starter_and_keeps_work),
        cmocka_unit_test(a_task_with_host_code_grades_kernels_and_sends_programs_to_be_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
