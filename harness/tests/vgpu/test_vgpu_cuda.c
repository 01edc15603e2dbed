/* CUDA on the virtual GPU: its own faults, and what it cannot run. right.cu has right kernels. */
#include "tests/support/virtual.h"
#include "vgpu/cuda_source.h"

enum {
    GROUP = 64,
    ITEMS = 2 * GROUP,
};

#define KERNEL_START                                                                               \
    "__global__ void k(const uint *in, uint *out, uint *zeros, uint *unset) {\n"                   \
    "const uint t = threadIdx.x, i = blockIdx.x * blockDim.x + t; out[i] = 0;\n"

#define MATRICES                                                                                   \
    "using namespace nvcuda::wmma; fragment<matrix_a, 16, 16, 16, half, row_major> a;"             \
    "fragment<matrix_b, 16, 16, 16, half, col_major> b; fill_fragment(a, 1); fill_fragment(b, 1);" \
    "fragment<accumulator, 16, 16, 16, float> c; __shared__ half h[256]; __shared__ float f[256];"

TEST(test_faults_are_found_on_their_line)
{
    static const struct {
        FindingKind kind;
        const char *array, *line;
    } faults[] = {
        {FINDING_OUT_OF_BOUNDS, "tile", "__shared__ uint tile[63]; tile[t] = 1;"},
        {FINDING_OUT_OF_BOUNDS, "own", "uint own[2] = {}; out[i] = own[t % 3];"},
        {FINDING_MISALIGNED, "in",
         "out[i] = ((const uint4 *)(in + 1))[t / 8].x; uint4 v = *(uint4 *)(in + 1);"},
        {FINDING_RACE, "s", "__shared__ volatile uint s[64]; s[t] = t; out[i] = s[t ^ 1];"},
        {FINDING_RACE, "s", "__shared__ uint s[64]; s[t] = t; __syncwarp(); out[i] = s[t ^ 32];"},
        {FINDING_RACE, "s",
         "__shared__ uint s[1]; if (!t) s[0] = 1; __syncthreads(); if (t < 32) out[i] = s[0];"
         "__syncwarp(); if (!t) s[0] = 2; if (t == 40) out[i] = s[0];"},
        {FINDING_RACE, "zeros",
         "uint *to = t > 99 ? out : zeros; out[i] = zeros[0]; if (t == 40) *to = 1;"},
        {FINDING_RACE, "zeros",
         "uint *to[] = {out, zeros}; out[i] = zeros[0]; if (t == 40) *to[t / 40] = 1;"},
        {FINDING_OUT_OF_BOUNDS, "s", "__shared__ uint s[4][64]; s[t << 24][t] = 1;"},
        {FINDING_OUT_OF_BOUNDS, "zeros", "zeros[t << 30] = 1;"},
        {FINDING_RACE, "zeros", "zeros[0] += t;"},
        {FINDING_BARRIER, "", "if (t < 9) __syncthreads(); out[i] = 1; __syncthreads();"},
        {FINDING_BARRIER, "", "if (t < 9) __shfl_sync(~0U, t, 0); __syncthreads();"},
        {FINDING_UNSET, "", "if (t < 16) out[i] = __shfl_down_sync(~0U, t, 8);"},
        {FINDING_UNSET, "", "if (t < 16) out[i] = __shfl_xor_sync(0xffff, t, 16);"},
        {FINDING_BARRIER, "", "if (t <= 16) __syncwarp(0xffff);"},
        {FINDING_RACE, "s",
         "__shared__ uint s[64]; s[t] = t; __syncwarp(0xffff << (t & 16)); out[i] = s[t ^ 16];"},
        {FINDING_MISALIGNED, "s",
         "__shared__ uint s[80]; uint own[4] = {}; if (!t) ((uint4 *)&s[2])[1] = *(uint4 *)own;"},
        {FINDING_UNSET, "", "uint sum; sum += t; out[i] = sum;"},
        {FINDING_OUT_OF_BOUNDS, "h", MATRICES "load_matrix_sync(a, h + 16, 16);"},
        {FINDING_MISALIGNED, "h", MATRICES "load_matrix_sync(b, h, 12);"},
        {FINDING_RACE, "h", MATRICES "h[t] = 1; load_matrix_sync(a, h, 16);"},
        {FINDING_RACE, "f",
         MATRICES "fill_fragment(c, t); store_matrix_sync(f, c, 16, mem_col_major);"},
        {FINDING_BARRIER, "", MATRICES "if (t < 16) mma_sync(c, a, b, c);"},
        {FINDING_UNSET, "c", MATRICES "mma_sync(c, a, b, c); out[i] = c.x[7];"},
        {FINDING_UNSET, "h",
         MATRICES "fill_fragment(c, 0); load_matrix_sync(b, h, 16); mma_sync(c, a, b, c);"
                  "out[i] = c.x[0];"},
    };
    guint32 in[ITEMS] = {0}, out[ITEMS];
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *source = g_strconcat(KERNEL_START, faults[i].line, "\n}", NULL);
        g_auto(VgpuOutcome) outcome = virtual_run(
            virtual_compile(source, VIRTUAL_CUDA, NULL),
            &(VirtualLaunch){"k", CLG_RANGE(ITEMS), CLG_RANGE(GROUP), in, out, ITEMS, ITEMS, 0});
        const Finding *first = (const Finding *)outcome.findings->data;
        if (!outcome.findings->len || first->kind != (int)faults[i].kind || first->line != 3 ||
            !g_str_equal(first->array, faults[i].array))
            fail_msg("%s\n%s", faults[i].line, virtual_describe(&outcome));
    }
}

TEST(test_what_our_headers_lack_is_told_from_a_mistake)
{
    static const struct {
        const char *line, *lacked;
    } cases[] = {
        {"cub::BlockReduce<int, 64> reduce; }", "cub"},
        {"thrust::sort(in, in + 1); }", "thrust"},
        {"out[i] = __byte_perm(t, i, 3); }", "__byte_perm"},
        {"cooperative_groups::this_grid().sync(); }", "this_grid"},
        {"std::array<int, 3> three; }", "array"},
        {"out[i] = erfinvf(0.5f); }", "erfinvf"},
        {"} template <int N> __global__ void two() {} void f() { two<1><<<1, 1>>>(); two<2><<<1, "
         "1>>>(); }",
         "several kernels with one name"},
        {"using namespace cooperative_groups; tiled_partition<64>(this_thread_block()); }",
         "a tile of more than 32 threads"},
        {"using namespace nvcuda::wmma; fragment<accumulator, 8, 8, 4, double> c; }",
         "WMMA on doubles"},
        {"using namespace nvcuda::wmma; fragment<accumulator, 32, 32, 16, float> c; }", NULL},
        {"__syncthread(); }", NULL},
        {"out[i] = get_global_id(0); }", NULL},
        {"out[j] = 1; }", NULL},
        {"out[i] = 1 }", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strconcat(KERNEL_START, cases[i].line, NULL);
        const Compiled compiled = virtual_try_compile(source, VIRTUAL_CUDA);
        if (compiled.program || g_strcmp0(compiled.lacked, cases[i].lacked) != 0 ||
            (compiled.lacked && compiled.lacked_line != 3))
            fail_msg("%s: lacks %s\n%s", cases[i].line, compiled.lacked, compiled.log);
    }
}

TEST(test_extern_shared_memory_is_a_last_parameter)
{
    const Compiled compiled = virtual_try_compile(
        "static __global__ void k(const float *__restrict__ a, unsigned long long n) {\n"
        "extern __shared__ double rest[]; rest[0] = a[n]; }",
        VIRTUAL_CUDA);
    const GArray *all = ((const Kernel *)compiled.program->kernels->pdata[0])->parameters;
    const Parameter *parameters = (const Parameter *)all->data;
    assert_int_equal(all->len, 3);
    assert_string_equal(parameters[0].type, "float*");
    assert_true(parameters[0].is_const && parameters[0].is_restricted);
    assert_int_equal(parameters[1].scalar.bits, 64);
    assert_string_equal(parameters[2].name, "rest");
    assert_int_equal(parameters[2].space, SPACE_LOCAL);
}

static guint count_lines(const char *text)
{
    guint count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* Whatever host code stands before a kernel, the kernel stays, on its line. */
TEST(test_taking_out_host_code_keeps_kernels_and_lines)
{
    static const char *const pieces[] = {
        "int main() { k<<<1, 2>>>(); }",
        "#include <cub/cub.cuh>\n",
        "struct A { int f() { return 1; } };",
        "\n",
        "/* } */",
        "const char *s = \"{\";",
        "namespace n { void g(int a = 1) {\n} }",
        "template <class T = int> T h() {\n#if 1\nreturn {};\n#endif\n}",
        "int t[] = {1, 2};",
        "bool operator<(A a, A b) { return 1 < 2; }",
        "// {\n",
        "auto l = [](int) { return 1; };"};
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 9); count > 0; count--)
            g_string_append_printf(text, "\n%s",
                                   pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append(text, "\n__global__ void k() { int kept; }");
        g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
        g_autoptr(GString) device = cuda_source_for_device(bytes);
        assert_true(g_str_has_suffix(device->str, "\n__global__ void k() { int kept; }"));
        assert_int_equal(count_lines(device->str), count_lines(text->str));
        assert_null(strstr(device->str, "main"));
        assert_null(strstr(device->str, "operator"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_faults_are_found_on_their_line),
        cmocka_unit_test(test_what_our_headers_lack_is_told_from_a_mistake),
        cmocka_unit_test(test_extern_shared_memory_is_a_last_parameter),
        cmocka_unit_test(test_taking_out_host_code_keeps_kernels_and_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
