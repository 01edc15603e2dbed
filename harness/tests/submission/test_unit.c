/* Pasting includes, and mapping lines back. */
#include "tests/support/support.h"

#include <string.h>

#include "submission/submission.h"
#include "submission/tokens.h"

static Submission *submit(const char *const *names_and_texts)
{
    g_autoptr(Tree) tree = tree_new_in_memory();
    for (const char *const *pair = names_and_texts; *pair; pair += 2)
        tree_put(tree, pair[0], g_bytes_new(pair[1], strlen(pair[1])), NULL);
    return submission_from_tree("test", tree, (const char *[]){names_and_texts[0], NULL});
}

/* "path:line" for every token that spells word. */
static char *places_of(const Submission *submission, const char *word)
{
    const Unit *unit = submission->units->pdata[0];
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    GString *places = g_string_new(NULL);
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        const SourceLine *origin = unit_origin(unit, token->line);
        if (token_is(token, word))
            g_string_append_printf(places, "%s:%d ", origin->file->path, origin->line);
    }
    return g_string_free(places, false);
}

TEST(lines_are_physical_however_they_are_written)
{
    static const char *const texts[] = {
        "#line 70\n\nx",         "# 70 \"other\"\n\nx", "#/**/line 8// note\n\nx",
        "%:line 70\r\n\r\nx",    "#line \\\n70\nx",     "\xEF\xBB\xBF#line 9\r\rx",
        "/* \n */ #line 9\nx\n", "#line 9 /* \n */\nx", "// \\\n x\nx",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Submission) submission = submit((const char *[]){"k.cl", texts[i], NULL});
        g_autofree char *places = places_of(submission, "x");
        assert_string_equal(places, "k.cl:3 ");
        assert_lacks(((Unit *)submission->units->pdata[0])->text->str, "line");
    }
}

TEST(includes_are_found_beside_and_above_and_may_be_circular)
{
    g_autoptr(Submission) submission = submit((const char *[]){
        "src/cl/k.cl", "#include \"../a.h\"\n#include <lib/b.h>\n// #include \"a.h\"\nx\n",
        "src/a.h", "\nx\n#include \"cl/k.cl\"", "lib/b.h", "x", NULL});
    g_autofree char *places = places_of(submission, "x");
    assert_string_equal(places, "src/a.h:2 lib/b.h:1 src/cl/k.cl:4 ");
    assert_int_equal(submission->files->len, 3);
}

TEST(the_limits_hold_at_their_edges)
{
    for (int extra = 0; extra <= 1; extra++) {
        g_autofree char *large = g_strnfill(SOURCE_MAX_BYTES + extra, ' ');
        g_autoptr(GString) many = g_string_new(NULL);
        for (int i = 0; i < SOURCE_MAX_INCLUDES + extra; i++)
            g_string_append(many, "#include \"h\"\n");
        g_autoptr(Submission) by_size = submit((const char *[]){"k.cl", large, NULL});
        g_autoptr(Submission) by_count =
            submit((const char *[]){"k.cl", many->str, "h", "x", NULL});
        assert_int_equal(by_size->state, extra ? SUBMISSION_OVER_LIMIT : SUBMISSION_READY);
        assert_int_equal(by_count->state, by_size->state);
    }
}

TEST(every_marker_keeps_its_line_in_random_text)
{
    static const char *const pieces[] = {"\n",
                                         "\r\n",
                                         "\r",
                                         " ",
                                         "#",
                                         "line 5 ",
                                         "include ",
                                         "\"h\"",
                                         "<h>",
                                         "/*",
                                         "*/",
                                         "//",
                                         "\\",
                                         "\"",
                                         "'",
                                         " x ",
                                         "\n#line 7\n",
                                         "\n#include \"h\"\n",
                                         "\n#pragma once\n",
                                         "\xFF"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(Submission) submission =
            submit((const char *[]){"k.cl", text->str, "h", "y", NULL});
        const Unit *unit = submission->units->pdata[0];
        g_auto(GStrv) lines = g_strsplit(unit->text->str, "\n", -1);
        assert_int_equal(g_strv_length(lines), unit->lines->len + 1);
        for (guint i = 0; i < unit->lines->len; i++) {
            const SourceLine *origin = unit_origin(unit, i + 1);
            g_autofree char *physical = source_file_line(origin->file, origin->line);
            if (strstr(lines[i], " x ") && !strstr(lines[i], "#error"))
                assert_contains(physical, " x ");
        }
    }
}

TEST(a_shared_launch_file_serves_only_the_kernels_that_it_names)
{
    static const char add[] = "kernel void add() { uint sum = sum(1); }";
    static const struct {
        const char *file, *launch, *neighbour;
        bool applies;
    } cases[] = {
        {"cl/launch.c", "f(\"add\")", "cl/sum.cl", true},
        {"cl/launch.c", "f(\"sum\") /* \"add\" */", "cl/sum.cl", false},
        {"cl/launch.c", "f(both ? \"sum\" : \"add\")", "cl/sum.cl", true},
        {"cl/launch.c", "f(\"mistyped\")", "cl/sum.cl", true},
        {"cl/launch.c", "f(\"sum\")", "elsewhere/sum.cl", true},
        {"cl/add.launch.c", "f(\"sum\")", "cl/sum.cl", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Submission) submission =
            submit((const char *[]){"cl/add.cl", add, cases[i].file, cases[i].launch,
                                    cases[i].neighbour, "kernel void sum() {}", NULL});
        if ((submission->launch != NULL) != cases[i].applies ||
            submission->files->len != 1U + cases[i].applies)
            fail_msg("%s with %s", cases[i].file, cases[i].launch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_launch_file_serves_only_the_kernels_that_it_names),
        cmocka_unit_test(lines_are_physical_however_they_are_written),
        cmocka_unit_test(includes_are_found_beside_and_above_and_may_be_circular),
        cmocka_unit_test(the_limits_hold_at_their_edges),
        cmocka_unit_test(every_marker_keeps_its_line_in_random_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
