/* Faults that have cost marks in other graders. */
#include "tests/support/support.h"

/* A right kernel that first runs the statement. */
static Run *check_with(const char *statement, const char *command)
{
    g_autoptr(Folder) folder = folder_new();
    g_autofree char *source = g_strdup_printf(
        "kernel void aplusb(global const float *a, global const float *b, global float *c, uint "
        "n)\n"
        "{\n    size_t i = get_global_id(0);\n    %s\n    if (i < n) c[i] = a[i] + b[i];\n}\n",
        statement);
    folder_put(folder, "aplusb.cl", source);
    return run_shell(folder, "check() { $CLGRADE check aplusb.cl --size 5000 \"$@\"; }; %s",
                     command);
}

TEST(printing_bytes_that_are_not_text_costs_nothing)
{
    g_autoptr(Run) run =
        check_with("if (i == 0) printf(\"\\xff\\xfe\\x1b[2J\\n\");", "check --json");
    assert_verdict(run, "accepted");
    assert_lacks(run->out, "[2J");
    assert_string_equal(run->err, "");
}

TEST(endless_printing_is_cut_off)
{
    g_autoptr(Run) run =
        check_with("for (int k = 0; k < 100000; k++) printf(\"again\\n\");", "check --json");
    assert_verdict(run, "over_limit");
    assert_lacks(run->out, "again\\nagain");
}

TEST(one_slow_size_does_not_erase_those_that_passed)
{
    g_autoptr(Run) run =
        check_with("for (volatile uint size = n; size == 129;) {}", "check --json");
    assert_verdict(run, "timeout");
    assert_true(json_number(run->json, "score", 0) == 1);
    assert_contains(run->out, "At n = 129");
}

TEST(a_fractional_score_reads_the_same_everywhere)
{
    g_autoptr(Run) run = check_with(
        "if (n > 9) return;", "mkdir -p own class && cp aplusb.cl class && cp -r "
                              "$CHECKOUT/reference/aplusb own/reference &&"
                              " sed '/\\.\\.\\//d; s/\"partly_correct\": 1/&.125/' "
                              "$CHECKOUT/tasks/aplusb/task.json >own/task.json;"
                              " check --task ./own | tail -n 1; check --task ./own --json | grep "
                              "-E '^.\"(score|review)\"';"
                              " check --task ./own --format gradescope | grep -m1 '\"score\"';"
                              " $CLGRADE batch class --task ./own --size 5000 --out out "
                              ">/dev/null; tail -n 1 out/gradebook.csv");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(run->out), "\n", -1);
    assert_int_equal(g_strv_length(lines), 5);
    for (char **line = lines; *line; line++) {
        assert_contains(*line, "1.13");
        assert_lacks(*line, "1.12");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printing_bytes_that_are_not_text_costs_nothing),
        cmocka_unit_test(endless_printing_is_cut_off),
        cmocka_unit_test(one_slow_size_does_not_erase_those_that_passed),
        cmocka_unit_test(a_fractional_score_reads_the_same_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
