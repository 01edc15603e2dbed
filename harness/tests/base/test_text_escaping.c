/* Markdown is checked with cmark-gfm, the parser that GitHub uses. */
#include <string.h>

#include "base/text.h"
#include "tests/support/support.h"

enum {
    SAMPLES = 3000
};

static GPtrArray *awkward_texts(void)
{
    static const char *const pieces[] = {
        " ",
        " ",
        " ",
        "\n",
        "\n",
        "\r",
        "\r\n",
        "\t",
        "    ",
        "`",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "@octocat",
        "#12",
        "GH-12",
        "a/b#1",
        "deadbeef1",
        "https://a.example",
        "www.a.example",
        "a@b.example",
        "<img src=x>",
        "<!--",
        "-->",
        "</details>",
        "[a](b)",
        "![",
        "]",
        "[^1]",
        "[a]: b",
        "*",
        "_",
        "|",
        "-",
        "=",
        "+",
        ">",
        "1.",
        "1)",
        "&#64;",
        ":smile:",
        "$x$",
        ".",
        ",",
        ":",
        ";",
        "(",
        ")",
        "word",
        "ядро",
        "::",
        "::error::",
        "##[",
        "#",
        "[",
        "\x1b[2J",
        "\xff",
        "\xe2\x80",
        "\xc2\x85",
        "\xc2\xa0",
        "\xe2\x80\xa8",
        "\xe2\x80\xae",
        "\xe3\x80\x80",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < SAMPLES; i++) {
        GString *text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 10); left; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append(text, i % 2 ? "x" : " x");
        g_ptr_array_add(texts, g_string_free(text, false));
    }
    /* cmark-gfm knows no code span of more than 80 backticks, and 255 close any fence. */
    for (int run = 1; run < 300; run++) {
        g_autofree char *ticks = g_strnfill(run, '`');
        g_ptr_array_add(texts, g_strdup_printf("%s\n@octocat\n%s<b>@octocat", ticks, ticks));
    }
    return texts;
}

static int count_matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); count++)
        g_match_info_next(match, NULL);
    return count;
}

/* Each text must give one such block, with no markup, and nothing linkable outside code. */
static void assert_stays_text(char *(*escape)(const char *), const char *block)
{
    g_autoptr(GPtrArray) texts = awkward_texts();
    g_autoptr(GString) document = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *markdown = escape(texts->pdata[i]);
        assert_true(g_utf8_validate(markdown, -1, NULL));
        g_string_append_printf(document, "%s\n\n", markdown);
    }
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "in.md", document->str);
    g_autoptr(Run) run = run_shell(folder, "cmark-gfm -t xml -e autolink -e table -e strikethrough "
                                           "-e footnotes -e tasklist in.md");
    assert_int_equal(run->status, 0);
    assert_int_equal(
        count_matches("<(?![/?!]|(document|paragraph|text|code|code_block)\\b)", run->out), 0);
    assert_int_equal(
        count_matches("<text[^>]*>[^<]*(@|#|GH-1|(?<=[ >])deadbeef1[ <]|:smile:|\\$)", run->out),
        0);
    assert_int_equal(count_matches(block, run->out), texts->len);
}

static char *fence_as_c(const char *text)
{
    return text_markdown_fence(text, "c");
}

TEST(test_prose_stays_text)
{
    assert_stays_text(text_markdown, "<paragraph");
}

TEST(test_code_span_cannot_be_left)
{
    assert_stays_text(text_markdown_code, "<code ");
}

TEST(test_fence_cannot_be_closed)
{
    assert_stays_text(fence_as_c, "<code_block");
}

TEST(test_ordinary_prose_is_left_alone)
{
    const char *const sentence =
        "Work-item 1000 writes `c[1000]`, but n is 1000 (at 23:59:59 UTC+03:00).";
    g_autofree char *markdown = text_markdown(sentence);
    assert_string_equal(markdown, sentence);
}

TEST(test_terminal_text_has_no_command_or_control)
{
    g_autoptr(GPtrArray) texts = awkward_texts();
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *safe = text_for_terminal(texts->pdata[i]);
        if (!g_utf8_validate(safe, -1, NULL) ||
            g_regex_match_simple("^[\\s\\p{Z}]*::|##\\[|(?![\\n\\t])[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]",
                                 safe, G_REGEX_MULTILINE, 0))
            fail_msg("sample %u gives %s", i, safe);
    }
}

TEST(test_shortening_keeps_characters_whole)
{
    g_autoptr(GPtrArray) texts = awkward_texts();
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *shortened = text_shorten(texts->pdata[i], i % 23);
        assert_true(g_utf8_validate(shortened, -1, NULL) && strlen(shortened) <= i % 23);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_prose_stays_text),
        cmocka_unit_test(test_code_span_cannot_be_left),
        cmocka_unit_test(test_fence_cannot_be_closed),
        cmocka_unit_test(test_ordinary_prose_is_left_alone),
        cmocka_unit_test(test_terminal_text_has_no_command_or_control),
        cmocka_unit_test(test_shortening_keeps_characters_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
