#include <string.h>

#include "report/digest_view.h"
#include "tests/support/support.h"

static Digest *digest_of(const char *log)
{
    return digest_from_text(log, strlen(log));
}

TEST(test_reads_each_tools_error)
{
    static const struct {
        const char *log, *file;
        int line, column;
        const char *message;
    } cases[] = {
        {"a b.c:3:7: error: no: way\n", "a b.c", 3, 7, "no: way"},
        {"a.c:3: fatal error: x.h: No such file", "a.c", 3, 0, "x.h: No such file"},
        {"error: /c/tempfile_a1.cl:9:2: expected ';'\n", "/c/tempfile_a1.cl", 9, 2, "expected ';'"},
        {"error: t.cl:9:2 <Spelling=t.cl:1:5>: bad\n", "t.cl", 9, 2, "bad"},
        {"<kernel>:4:1: error: bad\r\n", "<kernel>", 4, 1, "bad"},
        {"[1/2] Building a.o\ra.c:1:2: error: bad\rmore", "a.c", 1, 2, "bad"},
        {"input.cl:4:1: error: bad\n", "input.cl", 4, 1, "bad"},
        {"/x/a.cu(63): error: bad\n", "/x/a.cu", 63, 0, "bad"},
        {"C:\\x\\a.cpp(6,2): error C2065: bad\n", "C:\\x\\a.cpp", 6, 2, "bad"},
        {"nvcc fatal   : Unknown option\n", NULL, 0, 0, "Unknown option"},
        {"a.c:1:2: Fehler: schlecht\n", "a.c", 1, 2, "schlecht"},
        {"a.c:1:2: фатальная ошибка: плохо\n", "a.c", 1, 2, "плохо"},
        {"a.c:1:2: erreur\u00A0: mal\n", "a.c", 1, 2, "mal"},
        {"a.c:1:2: 错误：坏\n", "a.c", 1, 2, "坏"},
        {"\033[1ma.c:1:2: \033[0m\033[0;1;31merror: \033[0m\033[Kbad\n", "a.c", 1, 2, "bad"},
        {"2024-09-20T10:11:12.1234567Z a.c:1:2: error: bad\n", "a.c", 1, 2, "bad"},
        {"FAILED: a.o\ncc -c a.c\ng++: error: bad flag\n", "g++", 0, 0, "bad flag"},
        {"/usr/bin/ld: a.o: in function `main':\na.c:(.text+0x5): undefined reference to `f'\n"
         "collect2: error: ld returned 1 exit status\n",
         "a.c:(.text+0x5)", 0, 0, "undefined reference to `f'"},
        {"/usr/bin/ld: cannot find -lCL: No such file\n", "/usr/bin/ld", 0, 0,
         "cannot find -lCL: No such file"},
        {"CMake Error at a/CMakeLists.txt:5 (find_package):\n  Could NOT find\n  OpenCL.\n\n"
         "  More.\n-- Configuring incomplete\n",
         "a/CMakeLists.txt", 5, 0, "Could NOT find OpenCL."},
        {"CMake Error: No source folder\n", NULL, 0, 0, "No source folder"},
        {"ninja: error: 'a.c', needed by 'a.o'\n", "ninja", 0, 0, "'a.c', needed by 'a.o'"},
        {"make: *** No rule for 'a'.\n", NULL, 0, 0, "make: *** No rule for 'a'."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Digest) digest = digest_of(cases[i].log);
        if (digest->totals[DIAGNOSTIC_ERROR] != 1)
            fail_msg("%s: %lu errors", cases[i].log, digest->totals[DIAGNOSTIC_ERROR]);
        const Diagnostic *got = digest->diagnostics->pdata[0];
        if (g_strcmp0(got->file, cases[i].file) != 0 || got->line != cases[i].line ||
            got->column != cases[i].column || !g_str_equal(got->message, cases[i].message))
            fail_msg("%s: got %s|%d|%d|%s", cases[i].log, got->file, got->line, got->column,
                     got->message);
    }
}

TEST(test_the_word_error_alone_is_no_error)
{
    g_autoptr(Digest) digest = digest_of("[1/2] cc -Werror -c error.c\n"
                                         "a.c:1:2: warning: error: is unused\n"
                                         "    1 | puts(\"a.c:1:1: error: x\");\n"
                                         "    error: return 1;\n"
                                         "-- Looking for error_at_line: found\n"
                                         "/usr/bin/ld: warning: old stack note\n"
                                         "make[2]: *** [Makefile:3: a.o] Error 1\n");
    assert_int_equal(digest->totals[DIAGNOSTIC_ERROR], 0);
    assert_int_equal(digest->totals[DIAGNOSTIC_WARNING], 2);
    g_autofree char *text = digest_view_text(digest);
    assert_contains(text, "No compiler error was found");
}

TEST(test_error_comes_first_with_its_context_and_warnings_fold)
{
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 300; i++)
        g_string_append_printf(log, "t.h:2:3: Warnung: f(T) [mit T = A<%d>] ist alt\n  2 | f(x)\n",
                               i);
    g_string_append(log,
                    "m.cpp:8:1:   required from here\n"
                    "/very/long/path/to/a/build/folder/of/somebody/src/cl/a.cu(63): error: no\n"
                    "nap(40);\n^\nt.h:1:1: note: see here\n[3/4] cc\n[4/4] cc\n^\n");
    g_autoptr(Digest) digest = digest_of(log->str);
    g_autofree char *text = digest_view_text(digest);
    assert_string_equal(text, "…/src/cl/a.cu:63: error: no\n"
                              "    m.cpp:8:1:   required from here\n"
                              "    nap(40);\n    ^\n    t.h:1:1: note: see here\n\n"
                              "t.h:2:3: warning: f(T) [mit T = A<0>] ist alt (×300)\n\n"
                              "Lines: 608. Errors: 1. Warnings: 300. Not shown: 0.\n");
}

TEST(test_an_error_survives_any_number_of_warnings)
{
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 1; i <= 2 * DIGEST_MAX_DIAGNOSTICS; i++)
        g_string_append_printf(log, "a.c:%d:1: warning: old\n", i);
    g_string_append(log, "a.c:1:1: error: late");
    g_autoptr(Digest) digest = digest_of(log->str);
    assert_int_equal(digest->diagnostics->len, DIGEST_MAX_DIAGNOSTICS + 1);
    assert_string_equal(((Diagnostic *)digest->diagnostics->pdata[0])->message, "late");
}

TEST(test_any_bytes_give_a_short_valid_digest)
{
    static const char *const pieces[] = {
        "error",  "warning", "note", ": ",          ":",    "12",        "(",
        ")",      "\n",      "\n  ", "\033[",       "\xFF", "：",        "^",
        " | ",    "/a/bc",   " at ", "ld",          ",",    " ",         "make",
        ": *** ", "nvcc ",   ":(.",  "CMake Error", ">",    "\nerror: ", " <Spelling="};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) log = g_string_new(NULL);
        for (int i = 0; i < 600; i++) {
            const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
            for (int n = g_rand_int_range(random, 0, 40) ? 1 : 900; n; n--)
                g_string_append(log, piece);
        }
        g_autoptr(Digest) digest = digest_of(log->str);
        g_autofree char *text = digest_view_text(digest);
        assert_true(g_utf8_validate(text, -1, NULL));
        assert_in_range(strlen(text), 1, 4095);
    }
}

TEST(test_command)
{
    g_autoptr(Run) run = run_shell(NULL, "echo 'a.c:1:2: error: x' | $CLGRADE digest - --json");
    assert_int_equal(run->status, 0);
    assert_int_equal(json_number(json_first(json_get(run->json, "diagnostics")), "column", 0), 2);
    g_autoptr(Run) missing = run_shell(NULL, "$CLGRADE digest no-such.log");
    assert_int_equal(missing->status, 2);
    assert_contains(missing->err, "no-such.log");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_each_tools_error),
        cmocka_unit_test(test_the_word_error_alone_is_no_error),
        cmocka_unit_test(test_error_comes_first_with_its_context_and_warnings_fold),
        cmocka_unit_test(test_an_error_survives_any_number_of_warnings),
        cmocka_unit_test(test_any_bytes_give_a_short_valid_digest),
        cmocka_unit_test(test_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
