/* A quick, repeatable run of the fuzz targets: each seed, mutated a thousand ways. */
#include "tests/support/support.h"

#include <time.h>

#include "tests/fuzz/targets.h"

static void mutate(GString *input, GRand *random)
{
    static const char *const awkward[] = {"\n",    "\"",          "\xFF",        "\033[2J",
                                          "1e999", "-1",          "99999999999", "null",
                                          "[",     "\n::error::", "`",           "\\"};
    const int at = g_rand_int_range(random, 0, input->len);
    const int span = g_rand_int_range(random, 1, MIN(input->len - at, 24) + 1);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        g_string_insert(input, at, awkward[g_rand_int_range(random, 0, G_N_ELEMENTS(awkward))]);
        break;
    case 1:
        g_string_insert_len(input, at, input->str + at, span);
        break;
    case 2:
        g_string_erase(input, at, MIN((gsize)span, input->len - 1));
        break;
    default:
        input->str[at] ^= 1 << g_rand_int_range(random, 0, 8);
    }
}

static double seconds_to_run(const FuzzTarget *target, const char *piece)
{
    /* The target for source reports an error on the sixth line. */
    GString *text = g_string_new("\n\n\n\n\n");
    while (text->len < 64000)
        g_string_append(text, piece);
    g_autoptr(GBytes) input = g_string_free_to_bytes(text);
    const clock_t start = clock();
    target->run(input);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* Any of these takes milliseconds in linear time, and seconds in quadratic time. */
static void check_time_on_long_runs(const FuzzTarget *target)
{
    static const char *const pieces[] = {".", "/", "tempfile_", "'",  "`",
                                         "(", " ", "0",         "a:", "c "};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        if (seconds_to_run(target, pieces[i]) > 0.5)
            fail_msg("%s is slow on a run of \"%s\"", target->name, pieces[i]);
}

/* The other assertions are in the targets. */
static void keeps_its_promises(void **state)
{
    const FuzzTarget *target = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GBytes) seed = fuzz_seed(target);
    for (int round = 0; round < 1000; round++) {
        GString *text = g_string_new_len(g_bytes_get_data(seed, NULL), g_bytes_get_size(seed));
        for (int changes = round % 4; changes > 0; changes--)
            mutate(text, random);
        g_autoptr(GBytes) input = g_string_free_to_bytes(text);
        target->run(input);
    }
    check_time_on_long_runs(target);
}

int main(void)
{
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        const struct CMUnitTest test = {target->name, keeps_its_promises, NULL, NULL,
                                        (void *)target};
        g_array_append_val(tests, test);
    }
    return _cmocka_run_group_tests("fuzz", (struct CMUnitTest *)tests->data, tests->len, NULL,
                                   NULL);
}
