/* Right kernels, which must give the right output and no finding in every order. */
#include "tests/support/virtual.h"

enum {
    GROUP = 64,
    ITEMS = 7 * GROUP,
};

static bool is_right(Vgpu *vgpu, const char *kernel, RunOrder order)
{
    guint32 in[ITEMS], sums[ITEMS], out[ITEMS];
    for (guint i = 0; i < ITEMS; i++) {
        in[i] = i * i % 23;
        sums[i] = in[i] + (i ? sums[i - 1] : 0);
    }
    g_auto(VgpuOutcome) outcome =
        virtual_run(vgpu, &(VirtualLaunch){kernel, CLG_RANGE(ITEMS), CLG_RANGE(GROUP), in, out,
                                           ITEMS, ITEMS, order});
    g_autofree char *findings = virtual_describe(&outcome);
    const bool matches = g_str_has_prefix(kernel, "total")
                             ? out[0] == sums[ITEMS - 1]
                             : memcmp(out, *kernel == 's' ? sums : in, sizeof out) == 0;
    if (*findings || !matches)
        print_error("%s in order %d: %s output\n%s", kernel, order, matches ? "right" : "wrong",
                    findings);
    return matches && !*findings;
}

static Vgpu *compile_file(const char *path, const char *options, GStrv *kernels)
{
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents(path, &source, NULL, NULL));
    return virtual_compile(source, options, kernels);
}

static void check_file(const char *path, const char *options, guint least_count)
{
    g_auto(GStrv) kernels = NULL;
    Vgpu *vgpu = compile_file(path, options, &kernels);
    int failures = 0;
    assert_true(g_strv_length(kernels) >= least_count);
    for (char **kernel = kernels; *kernel; kernel++)
        for (size_t i = 0; i < G_N_ELEMENTS(virtual_orders); i++)
            failures += !is_right(vgpu, *kernel, virtual_orders[i]);
    assert_int_equal(failures, 0);
}

TEST(test_kernels_that_look_wrong_raise_no_alarm)
{
    check_file("harness/tests/vgpu/right.cl", "-cl-std=CL2.0", 20);
}

TEST(test_cuda_kernels_among_host_code_are_right)
{
    check_file("harness/tests/vgpu/right.cu", VIRTUAL_CUDA, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kernels_that_look_wrong_raise_no_alarm),
        cmocka_unit_test(test_cuda_kernels_among_host_code_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
