#include "task/host_reader.h"
#include "task/task.h"
#include "tests/support/support.h"

#define GOOD "k_aplusb_matrix_good.exec(w, a_gpu);"
#define RANGES(global, local) "CLG_RANGE(" global "), CLG_RANGE(" local "), clg_buffer(plan, \"a\")"

static HostReading *read_text(const char *text)
{
    static Task *task;
    task = task ?: task_load("tasks/matrix-add", NULL);
    return host_reader_read(json_get(task->json, "host_code"), text, strlen(text));
}

TEST(arithmetic_is_followed_through_variables_and_macros)
{
    static const struct {
        const char *text, *launch;
    } cases[] = {
        {"gpu::WorkSize w(16, 8u, width, height);" GOOD, RANGES("width, height", "16LL, 8LL")},
        {"#define G 0x100\nWorkSize w{G, width * height};" GOOD,
         RANGES("(width * height)", "256LL")},
        {"int x = 4, y = x << 1; WorkSize w(x, y, height, 1);" GOOD,
         RANGES("height, 1LL", "4LL, (4LL << 1LL)")},
        {"auto w = gpu::WorkSize((size_t)2, static_cast<int>(width));" GOOD,
         RANGES("(width)", "2LL")},
        {"auto up = [](unsigned x, int y) { return (x + y - 1) / y; };"
         "WorkSize w(8, up(width, 2 * 4) * 8);" GOOD,
         RANGES("(((width + (2LL * 4LL) - 1LL) / (2LL * 4LL)) * 8LL)", "8LL")},
        {"static size_t twice(const size_t g) { return 2 * g; } int g = 3;"
         "WorkSize w(twice(twice(g)), width);" GOOD,
         RANGES("width", "(2LL * (2LL * 3LL))")},
        {"int g = 1; { int g = 2; } WorkSize w(g, width);" GOOD, RANGES("width", "1LL")},
        {"int g = 1; g = 64; WorkSize w(g, width); g = 2;" GOOD, RANGES("width", "64LL")},
        {"WorkSize w(8, width); // WorkSize w(1, 1);\n" GOOD GOOD
         "vk_aplusb_matrix_good.exec(p, w);",
         RANGES("width", "8LL")},
        {"WorkSize w(8, width); k_aplusb_matrix_good.exec(w, a_gpu, height, 2 * width);",
         RANGES("width",
                "8LL") ", clg_integer(\"height\", height), clg_integer(\"value\", (2LL * width))"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(HostReading) reading = read_text(cases[i].text);
        if (reading->unclear_line || g_strcmp0(reading->launches->pdata[0], cases[i].launch) != 0)
            fail_msg("%s: read as %s", cases[i].text, (char *)reading->launches->pdata[0]);
    }
}

TEST(what_cannot_be_known_is_not_guessed)
{
    static const char *const texts[] = {
        "WorkSize w(choose(), width);",
        "int f(float x) { return x / 2 * 2; } WorkSize w(f(3), width);",
        "float f(int x) { return x; } WorkSize w(f(3) / 2 * 2, width);",
        "int g = 1; int f(int x) { return x * g; } g = 2; WorkSize w(f(3), width);",
        "int f(int x) { return x; } int f(long x) { return 1; } WorkSize w(f(3), width);",
        "int f(int width) { return width; } WorkSize w(1, f(height));",
        "int f(int x) { if (x) return 1; return x; } WorkSize w(f(3), width);",
        "int f(int x) { return x; } WorkSize w(f, width);",
        "WorkSize w(16, 16, 16384, 8192);",
        "int size = 64; int width = size * 256; WorkSize w(size, width);",
        "int g = 1; if (fast) g = 256; WorkSize w(g, width);",
        "int g = 1; if (fast) { g = 256; } WorkSize w(g, width);",
        "int g = 1; g *= 2; WorkSize w(g, width);",
        "int g = 1; ask(&g); WorkSize w(g, width);",
        "int g = 1; void run(int g) { WorkSize w(g, width);",
        "for (int g = 1; g < 9; g++) { WorkSize w(g, width);",
        "WorkSize w = cpu ? WorkSize(1, width) : WorkSize(256, width);",
        "WorkSize w(1, width); if (gpu) w = WorkSize(256, width);",
        "#if A\n#define G 1\n#else\n#define G 2\n#endif\nWorkSize w(G, width);",
        "#define G 8 + 8\nWorkSize w(G * 2, width);",
        "#if 0\nWorkSize w(1, width);\n#endif\n",
        "WorkSize w(1, width / 2.0);",
        "{ WorkSize w(1, width); aplusb_matrix_good.exec(w, a_gpu); } WorkSize w(2, width);",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *text = g_strconcat(texts[i], GOOD, NULL);
        g_autoptr(HostReading) reading = read_text(text);
        if (!reading->unclear_line)
            fail_msg("%s: read as %s", text, (char *)reading->launches->pdata[0]);
    }
}

TEST(another_api_counts_unless_opencl_is_chosen_too)
{
    g_autoptr(HostReading) cuda = read_text("c = activateContext(d, gpu::Context::TypeCUDA);");
    g_autoptr(HostReading) both =
        read_text("activateContext(d, TypeOpenCL); activateContext(d, TypeVulkan);");
    g_autoptr(HostReading) compared = read_text("if (c.type() == gpu::Context::TypeCUDA) {}");
    assert_string_equal(cuda->other_api, "CUDA");
    assert_null(both->other_api);
    assert_null(compared->other_api);
}

TEST(doubling_values_stop_growing)
{
    g_autoptr(GString) text = g_string_new("int v0 = width;");
    for (int i = 1; i <= 200; i++)
        g_string_append_printf(text, "int v%d = v%d + v%d;", i, i - 1, i - 1);
    g_autoptr(HostReading) reading =
        read_text(g_string_append(text, "WorkSize w(1, v200);" GOOD)->str);
    assert_int_equal(reading->unclear_line, 1);
}

/* The launch is compiled, so nothing of the student's but arithmetic may reach it. */
TEST(damaged_programs_give_plain_arithmetic_or_nothing)
{
    static const char program[] =
        "#define G ( 4 )\n { int n = width * height , m = n / G ; WorkSize w ( G , m + 1 ) ; "
        "k_aplusb_matrix_good . exec ( w , a_gpu , ( int ) n ) ; }";
    static const char *const strays[] = {"",  "(", ")",     "{",    "}",   ",", ";",
                                         "=", "-", "\"x\"", "evil", "\n#", "n", "w"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int read = 0;
    for (int round = 0; round < 3000; round++) {
        g_auto(GStrv) words = g_strsplit(program, " ", -1);
        for (int damage = 0; damage < 1 + round % 3; damage++) {
            char **word = words + g_rand_int_range(random, 0, g_strv_length(words));
            g_free(*word);
            *word = g_strdup(strays[g_rand_int_range(random, 0, G_N_ELEMENTS(strays))]);
        }
        g_autofree char *text = g_strjoinv(" ", words);
        g_autoptr(HostReading) reading = read_text(text);
        const char *launch = reading->launches->pdata[0];
        read += launch != NULL;
        if (launch &&
            !g_regex_match_simple(
                "^(?(DEFINE)(?<e>width|height|\\d+LL|\\((?&e)( [-+*/] (?&e))*\\)))"
                "(CLG_RANGE\\((?&e)(, (?&e))*\\)(, )?){2}"
                "(clg_buffer\\(plan, \"a\"\\)(, )?|clg_integer\\(\"\\w+\", (?&e)\\)(, )?)+$",
                launch, 0, 0))
            fail_msg("%s: read as %s", text, launch);
    }
    assert_in_range(read, 50, 2950);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_followed_through_variables_and_macros),
        cmocka_unit_test(what_cannot_be_known_is_not_guessed),
        cmocka_unit_test(another_api_counts_unless_opencl_is_chosen_too),
        cmocka_unit_test(doubling_values_stop_growing),
        cmocka_unit_test(damaged_programs_give_plain_arithmetic_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
