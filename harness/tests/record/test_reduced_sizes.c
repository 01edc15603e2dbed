/* Finding the constants in a program's source, and making them smaller. */
#include "base/list.h"
#include "record/reduced_sizes.h"
#include "tests/support/support.h"

/* 0 when the text has no constant. */
static double constant_in(const char *text)
{
    SourceFile *file = source_file_new("main.cpp", g_bytes_new(text, strlen(text)));
    g_autoptr(GArray) constants = reduced_sizes_constants(file);
    source_file_free(file);
    FOR_VALUES (const NamedConstant, constant, constants)
        assert_true(constant->start < constant->end && constant->end <= strlen(text));
    return constants->len ? g_array_index(constants, NamedConstant, 0).value : 0;
}

TEST(test_sizes_as_people_write_them)
{
    static const struct {
        const char *text;
        guint64 value;
    } cases[] = {
        {"unsigned n = 100*1000*1000;", 100000000},
        {"const size_t n = 1ull << 20, m = 2;", 1 << 20},
        {"#define N (32 * 1024)\nint m;", 32768},
        {"int n = (int)1e8;", 100000000},
        {"auto n = 1'000'000;", 1000000},
        {"int n = 0x100 + 7 / 2;", 259},
        {"size_t n = static_cast<size_t>(1) << 33;", 1ULL << 33},
        {"// int n = 5;", 0},
        {"int n = 4 * m;", 0},
        {"float n = 2.5f;", 0},
        {"int n = 1 / 0;", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(constant_in(cases[i].text), cases[i].value);
}

TEST(test_any_text_gives_whole_numbers_or_none)
{
    static const char *const pieces[] = {"n = ", "\n#define N ", "(", ")", "<<",  "*", "/",   "-",
                                         "7",    "1e300",        "0", ";", "int", "'", "\\\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint found = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new("n = ");
        for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        const double value = constant_in(text->str);
        assert_true(value >= 0 && value <= 0x1p53 && value == (double)(guint64)value);
        found += value > 0;
    }
    assert_true(found > 100);
}

TEST(test_a_reduced_size_keeps_a_group_size_and_gains_none)
{
    assert_int_equal(reduced_sizes_reduce(100000000, 1 << 17), 96000);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 20000; round++) {
        const guint64 original = (guint64)g_rand_int_range(random, 1, 1 << 20)
                                 << g_rand_int_range(random, 0, 12);
        const guint64 size = reduced_sizes_reduce(original, 1 << 17);
        assert_in_range(size, MIN(original, 1 << 13), MIN(original, 1 << 17));
        for (guint64 group = 2; group <= 1024; group *= 2)
            assert_int_equal(size % group == 0, original % group == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sizes_as_people_write_them),
        cmocka_unit_test(test_any_text_gives_whole_numbers_or_none),
        cmocka_unit_test(test_a_reduced_size_keeps_a_group_size_and_gains_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
