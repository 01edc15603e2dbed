/* Reading the <<<...>>> of a CUDA file's host code. */
#include "grade/own_launch.h"
#include "tests/support/support.h"

#define CALL(settings) "k<<<" settings ">>>(p, w, h);"
#define HOST(body) "__global__ void k(int *p, int w, int h) { int b = 7; } void f(int w) {" body "}"

/* The blocks and threads of k(p, 1000, 100), and then "?" if the host code may do otherwise. */
static char *launch_of(const char *source)
{
    KernelParameter parameters[] = {
        {"p", .space = PARAMETER_GLOBAL}, {"w", .bytes = 4}, {"h", .bytes = 4}};
    const Signatures kernels = {&(Signature){"k", .parameters = {parameters, 3}}, 1};
    g_autoptr(clg_plan) plan = g_malloc0(sizeof *plan + sizeof(clg_step));
    clg_launch(plan, "k", CLG_RANGE(1, 1), CLG_RANGE(1, 1), clg_scratch(plan, 4),
               clg_integer("w", 1000), clg_integer("h", 100));
    g_autoptr(GBytes) bytes = g_bytes_new(source, strlen(source));
    const Job job = {.programs = {&(JobProgram){PROGRAM_CUDA, bytes}, 1},
                     .cases = {&(JobCase){.plan = plan}, 1}};
    OwnLaunches launches = {0};
    const char *mark = own_launches_read(&launches, &job, &kernels) ? "?" : "";
    own_launches_set_grids(&launches, plan);
    g_free(launches.items);
    const guint64 *all = plan->steps->global.size, *block = plan->steps->local.size;
    return launches.count
               ? g_strdup_printf("%dx%d of %dx%d%s", (int)(all[0] / block[0]),
                                 (int)(all[1] / block[1]), (int)block[0], (int)block[1], mark)
               : g_strdup(mark);
}

static const struct {
    const char *source, *wanted;
} cases[] = {
    {HOST("// k<<<1, 1>>>(p, w, h);\n"), ""},
    {HOST(CALL("(w + 255) / 256, 256")), "4x1 of 256x1"},
    {HOST(CALL("(w * h + 511) >> 9, 1 << 7, 0, stream")), "196x1 of 128x1"},
    {HOST("int b = 64, g = w / b + (w % b != 0);" CALL("g, b")), "16x1 of 64x1"},
    {HOST("int b = 64; auto g = w / b + (w % b ? 1 : 0);" CALL("g, b")), "16x1 of 64x1"},
    {HOST(CALL("(int)std::ceil(static_cast<float>(w) / 256.0f), 256u")), "4x1 of 256x1"},
    {HOST("dim3 b(32, 8), g((h - 1) / b.x + 1, (w + b.y - 1) / b.y);" CALL("g, b")),
     "4x125 of 32x8"},
    {"#define T 16\n#define UP(a, b) (((a) + (b) - 1) / (b))\n" HOST(
         "const dim3 g = dim3(UP(w, 4 * T), UP(h, T)); dim3 b{T, T};" CALL("g, b")),
     "16x7 of 16x16"},
    {"constexpr int B = 512; static int up(int a, int b) { return (a + b - 1) / b; }" HOST(
         "int h = N; ::k<B><<<up(N, B), B>>>(p, w, h);"),
     "1x1 of 512x1"},
    {HOST(CALL("w / 8, 8") CALL("w / 8, 8")), "125x1 of 8x1"},
    {HOST(CALL("w / 8, 8") CALL("1, 8")), "125x1 of 8x1?"},
    {HOST(CALL("w / 8, 8") "other<<<1, 1>>>();"), "125x1 of 8x1?"},
    {"#if 0\n" HOST(CALL("w / 8, 8")) "\n#endif", "125x1 of 8x1?"},
    {HOST(CALL("4096, 256")), "?"},
    {HOST(CALL("1, w")), "?"},
    {HOST(CALL("min(w / 256, 1024), 256")), "?"},
    {HOST(CALL("w / 256 + 2, 256")), "?"},
    {HOST(CALL("w * h, 1024")), "?"},
    {HOST(CALL("w / 0, 256")), "?"},
    {HOST("int b = 64; if (x) b = 128;" CALL("w / b, b")), "?"},
    {HOST("int b = 64; choose(&b);" CALL("w / b, b")), "?"},
    {HOST("dim3 b(8, 8); b.x = 16;" CALL("w / b.x, b")), "?"},
    {"const int b = 64; void f(int w, int b) {" CALL("w / b, b") "}", "?"},
    {HOST("int h = n / 4;" CALL("h / 256, 256")), "?"},
    {HOST("while (w > 1) {" CALL("w / 256, 256") "w = blocks; }"), "?"},
    {HOST("k<<<w / 16, 16>>>(p, w / 4, h);"), "?"},
    {HOST("k<<<w / 16, 16>>>(p, w, w);"), "?"},
    {HOST("cudaLaunchKernel(k, g, b, arguments);"), "?"},
    {"#define A (A + A)\n" HOST(CALL("A, A")), "?"},
};

static void test_only_a_launch_that_is_understood_is_used(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *launch = launch_of(cases[i].source);
        if (!g_str_equal(launch, cases[i].wanted))
            fail_msg("%s gave \"%s\"", cases[i].source, launch);
    }
}

static void test_damaged_code_gives_no_empty_launch(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) source = g_string_new(cases[round % G_N_ELEMENTS(cases)].source);
        const int from = g_rand_int_range(random, 0, source->len - 4);
        g_autofree char *piece = g_strndup(source->str + from, g_rand_int_range(random, 0, 9));
        g_string_erase(source, from, round % 7 ? round % 4 : -1);
        g_string_insert(source, g_rand_int_range(random, 0, source->len + 1), piece);
        g_autofree char *launch = launch_of(source->str);
        if (launch[0] == '0' || strstr(launch, "x0") || strchr(launch, '-'))
            fail_msg("%s gave \"%s\"", source->str, launch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_launch_that_is_understood_is_used),
        cmocka_unit_test(test_damaged_code_gives_no_empty_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
