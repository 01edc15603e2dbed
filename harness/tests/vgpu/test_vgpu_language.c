/* OpenCL C and its built-in functions, on the virtual GPU and on POCL. */
#include <CL/cl.h>
#include <math.h>

#include "task/region.h"
#include "tests/support/virtual.h"

enum {
    ITEMS = 64,
    ARGUMENT_WORDS = 4,
    RESULT_WORDS = 32,
    WORDS_OF_ITEM = 128, /* As in language.cl. */
    IN_LENGTH = 3 * ARGUMENT_WORDS * ITEMS,
};

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} Pocl;

static Pocl pocl_compile(const char *source)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    Pocl pocl = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    pocl.queue = clCreateCommandQueue(pocl.context, device, 0, NULL);
    pocl.program = clCreateProgramWithSource(pocl.context, 1, &source, NULL, NULL);
    assert_int_equal(clBuildProgram(pocl.program, 1, &device, "-w -cl-opt-disable", NULL, NULL),
                     CL_SUCCESS);
    return pocl;
}

static guint32 *pocl_run(const Pocl *pocl, const VirtualLaunch *launch)
{
    const size_t bytes = 4 * launch->out_length;
    guint32 *out = g_malloc(bytes);
    region_poison(out, launch->out_length);
    cl_mem buffers[] = {clCreateBuffer(pocl->context, CL_MEM_COPY_HOST_PTR, 4 * launch->in_length,
                                       (void *)launch->in, NULL),
                        clCreateBuffer(pocl->context, CL_MEM_COPY_HOST_PTR, bytes, out, NULL), NULL,
                        NULL};
    cl_kernel kernel = clCreateKernel(pocl->program, launch->kernel, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(buffers); i++)
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    assert_int_equal(clEnqueueNDRangeKernel(pocl->queue, kernel, 1, NULL, launch->global.size,
                                            launch->local.size, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(
        clEnqueueReadBuffer(pocl->queue, buffers[1], true, 0, bytes, out, 0, NULL, NULL),
        CL_SUCCESS);
    return out;
}

/* Returns what it printed. */
static char *run_without_findings(Vgpu *vgpu, const VirtualLaunch *launch)
{
    g_auto(VgpuOutcome) outcome = virtual_run(vgpu, launch);
    g_autofree char *findings = virtual_describe(&outcome);
    assert_string_equal(findings, "");
    return g_strdup(outcome.printed->str);
}

TEST(test_language)
{
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents("harness/tests/vgpu/language.cl", &source, NULL, NULL));
    const Pocl pocl = pocl_compile(source);
    g_auto(GStrv) kernels = NULL;
    Vgpu *vgpu = virtual_compile(source, "-cl-std=CL2.0 -DBEYOND_POCL", &kernels);
    guint32 in[2 * ITEMS], out[WORDS_OF_ITEM * ITEMS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(in); i++)
        in[i] = g_rand_int(random) >> i % 4 * 10;
    int failures = 0;
    for (char **kernel = kernels; *kernel; kernel++) {
        const VirtualLaunch launch = {*kernel, CLG_RANGE(ITEMS), CLG_RANGE(ITEMS),  in,
                                      out,     G_N_ELEMENTS(in), G_N_ELEMENTS(out), ORDER_FORWARD};
        g_autofree char *printed = run_without_findings(vgpu, &launch);
        assert_string_equal(printed, g_str_equal(*kernel, "prints")
                                         ? "-2|    7|ff |z|hello|1.50|1.000000e+10|-1099511627776|"
                                           "-56|1,-2|1.0,2.0,3.0|%\n"
                                         : "");
        g_autofree guint32 *same =
            g_str_has_prefix(*kernel, "same_") ? pocl_run(&pocl, &launch) : NULL;
        assert_int_not_equal(out[0], REGION_POISON);
        for (size_t i = 0; i < G_N_ELEMENTS(out); i++)
            if (same ? out[i] != same[i] : out[i] != 1 && out[i] != REGION_POISON) {
                print_error("%s: result %zu of work-item %zu is %#x, not %#x\n", *kernel,
                            i % WORDS_OF_ITEM, i / WORDS_OF_ITEM, out[i], same ? same[i] : 1);
                failures++;
                break;
            }
    }
    assert_int_equal(failures, 0);
}

/* Expressions are separated by ";". In them a, b and c have the type T, which is a scalar or a
 * vector; U and S are the unsigned and signed integers of its size, and n is a small int. */
static const char any_number[] =
    "a + b; a - b; a * b; -a; a < b; a >= b; a == b; a != b; !a; a && b;"
    "select(a, b, AS(S, c)); bitselect(a, b, c);"
    "TO(char, _sat); TO(uchar, _sat_rte); TO(short, _sat_rtp); TO(int, _sat_rtn); TO(uint, _sat);"
    "TO(long, _sat_rte); TO(ulong, _sat); TO(float, ); TO(double, )";
static const char integers[] =
    "a / (T)((b & (T)63) + (T)1); a % (T)((b & (T)63) + (T)1); a << b; a >> b; a & ~b | a ^ c; "
    "abs(a);"
    "abs_diff(a, b); add_sat(a, b); sub_sat(a, b); hadd(a, b); rhadd(a, b); clz(a); popcount(a);"
    "mul_hi(a, b); mad_hi(a, b, c); mad_sat(a, b, c); rotate(a, b); any(AS(S, a)); all(AS(S, a));"
    "min(a, b); max(a, b); clamp(a, min(b, c), max(b, c)); TO(char, ); TO(ushort, ); TO(long, )";
static const char narrow_integers[] = "upsample(a, AS(U, b))";
static const char words[] = "mul24(a >> 8, b >> 8); mad24(a >> 8, b >> 8, c)";
static const char vectors[] = "shuffle(a, AS(U, b)); shuffle2(a, b, AS(U, c)); a < b ? a : c; a.hi";
static const char exact_reals[] =
    "a / b; sqrt(a); fma(a, b, c); fabs(a); floor(a); ceil(a); trunc(a); rint(a); round(a);"
    "fmin(a, b); fmax(a, b); fmod(a, b); remainder(a, b); copysign(a, b); fdim(a, b);"
    "maxmag(a, b); minmag(a, b); nextafter(a, b); ldexp(a, n); ilogb(a); logb(a); sign(a);"
    "step(a, b); isequal(a, b); isnotequal(a, b); isgreater(a, b); islessequal(a, b);"
    "islessgreater(a, b); isordered(a, b); isunordered(a, b); isnan(a); isinf(a); isfinite(a);"
    "isnormal(a); signbit(a); fract(a, &t); (fract(a, &t), t); modf(a, &t); frexp(a, &i);"
    "(frexp(a, &i), i); nan(AS(U, a)); min(x, y); max(x, y); clamp(x, -y, (T)1)";
static const char near_reals[] =
    "acos(a); acosh(a); acospi(a); asin(a); asinh(a); asinpi(a); atan(a); atan2(a, b); atanh(a);"
    "atanpi(a); atan2pi(a, b); cbrt(a); cos(a); cosh(a); cospi(a); erf(a); erfc(a); exp(a);"
    "exp2(a); exp10(a); expm1(a); hypot(a, b); lgamma(a); log(a); log2(a); log10(a); log1p(a);"
    "pow(a, b); pown(a, (I)n); powr(a, b); rootn(a, (I)n); rsqrt(a); sin(a); sinh(a); sinpi(a);"
    "tan(a); tanh(a); tanpi(a); tgamma(a); sincos(a, &t); (sincos(a, &t), t); degrees(a);"
    "radians(a); mad(x, y, y); mix(x, y, (T)0.25f); smoothstep((T)-1, (T)2, x); dot(x, y); "
    "length(x);"
    "distance(x, y); normalize(x)";
static const char singles[] =
    "native_exp(x); native_log(fabs(x)); native_divide(x, y); half_recip(y); native_rsqrt(fabs(y));"
    "half_sqrt(fabs(x)); fast_length(x); cross((float4)(x, y), (float4)(y, x))";

typedef struct {
    const char *type, *integer;
    int bytes, width;
    const char *lists[5];
} Family;

static const Family families[] = {
    {"char", "char", 1, 16, {any_number, integers, narrow_integers, vectors}},
    {"uchar", "char", 1, 1, {any_number, integers, narrow_integers}},
    {"short", "short", 2, 1, {any_number, integers, narrow_integers}},
    {"ushort", "short", 2, 2, {any_number, integers, narrow_integers, vectors}},
    {"int", "int", 4, 1, {any_number, integers, narrow_integers, words}},
    {"uint", "int", 4, 4, {any_number, integers, narrow_integers, words, vectors}},
    {"long", "long", 8, 2, {any_number, integers, vectors}},
    {"ulong", "long", 8, 1, {any_number, integers}},
    {"float", "int", 4, 1, {any_number, exact_reals, near_reals}},
    {"float", "int", 4, 2, {any_number, exact_reals, vectors, singles}},
    {"double", "long", 8, 1, {any_number, exact_reals, near_reals}},
};

typedef struct {
    char *text;
    bool is_exact;
} Expression;

static GArray *list_expressions(const Family *family)
{
    GArray *expressions = g_array_new(false, false, sizeof(Expression));
    for (size_t i = 0; i < G_N_ELEMENTS(family->lists) && family->lists[i]; i++)
        for (char **text = g_strsplit(family->lists[i], ";", -1); *text; text++)
            g_array_append_vals(
                expressions,
                &(Expression){*text, family->lists[i] != near_reals && family->lists[i] != singles},
                1);
    return expressions;
}

static char *write_source(const Family *family, const GArray *expressions)
{
    g_autofree char *width =
        family->width > 1 ? g_strdup_printf("%d", family->width) : g_strdup("");
    GString *source = g_string_new(NULL);
    g_string_printf(
        source,
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        "#define T %1$s%3$s\n#define I int%3$s\n#define AS(to, x) AS_##to(x)\n"
        "#define AS_S as_%2$s%3$s\n#define AS_U as_u%2$s%3$s\n"
        "#define TO(type, how) convert_##type##%3$s##how(a)\n"
        "#define ARGUMENT(k) *(__global const T *)(in + (k * %4$d + get_global_id(0)) * %5$d)\n"
        "__kernel void family(" VIRTUAL_PARAMETERS ") {\n"
        "T a = ARGUMENT(0), b = ARGUMENT(1), c = ARGUMENT(2), t; I i;\n"
        "T x = (T)((int)get_global_id(0) - 20) / (T)8, y = x * x + (T)1;\n"
        "int n = get_global_id(0) %% 9 - 4;\n",
        family->type, family->integer, width, ITEMS, ARGUMENT_WORDS);
    g_string_replace(source, "####", "##", 0);
    for (guint i = 0; i < expressions->len; i++)
        g_string_append_printf(source,
                               "*(__global __typeof__((%1$s, %1$s)) *)"
                               "(out + (%2$u * %3$d + get_global_id(0)) * %4$d) = %1$s;\n",
                               g_array_index(expressions, Expression, i).text, i, ITEMS,
                               RESULT_WORDS);
    return g_string_free(g_string_append(source, "}\n"), false);
}

static bool is_real(const Family *family)
{
    return *family->type == 'f' || *family->type == 'd';
}

static guint64 choose_number(const Family *family, GRand *random)
{
    static const double reals[] = {0,   -0.0, 1,    -1,    0.5, 2.5,   -3.5,     2,         3,
                                   0.3, -0.7, 1e-3, 255.5, 3e9, -1e20, INFINITY, -INFINITY, NAN};
    const guint bits = 8 * family->bytes;
    const guint64 any = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
    const guint64 edges[] = {0, 1, -1, scalar_mask(bits - 1), 1ULL << (bits - 1), any % 200 - 100};
    const guint choice = g_rand_int_range(random, 0, 24);
    if (!is_real(family))
        return choice < 2 * G_N_ELEMENTS(edges) ? edges[choice / 2] : any;
    return scalar_from_real(SCALAR_REAL(bits), choice < G_N_ELEMENTS(reals)
                                                   ? reals[choice]
                                                   : g_rand_double_range(random, -9, 9));
}

static guint64 part_at(const void *slot, int bytes, int index)
{
    guint64 bits = 0;
    memcpy(&bits, (const char *)slot + index * bytes, bytes);
    return bits;
}

static bool are_alike(const Family *family, const Expression *expression, guint64 ours,
                      guint64 theirs)
{
    if (ours == theirs || !is_real(family))
        return ours == theirs;
    const Scalar type = SCALAR_REAL(8 * family->bytes);
    const double x = scalar_to_real(type, ours), y = scalar_to_real(type, theirs);
    const double slack = expression->is_exact ? 0 : family->bytes == 4 ? 1e-5 : 1e-13;
    return x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= slack * MIN(fabs(x), fabs(y));
}

static int count_differences(const Family *family)
{
    g_autoptr(GArray) expressions = list_expressions(family);
    g_autofree char *source = write_source(family, expressions);
    g_autoptr(GRand) random = g_rand_new_with_seed(family - families);
    guint32 in[IN_LENGTH];
    for (size_t at = 0; at < sizeof in; at += family->bytes)
        memcpy((char *)in + at, &(guint64){choose_number(family, random)}, family->bytes);
    const size_t length = expressions->len * ITEMS * RESULT_WORDS;
    g_autofree guint32 *ours = g_new(guint32, length);
    const VirtualLaunch launch = {"family", CLG_RANGE(ITEMS), CLG_RANGE(1), in,
                                  ours,     IN_LENGTH,        length,       ORDER_FORWARD};
    const Pocl pocl = pocl_compile(source);
    g_autofree guint32 *theirs = pocl_run(&pocl, &launch);
    g_free(run_without_findings(virtual_compile(source, "", NULL), &launch));
    int differences = 0;
    const int bytes = family->bytes, parts = 4 * RESULT_WORDS / bytes;
    for (guint e = 0; e < expressions->len; e++) {
        const Expression *expression = &g_array_index(expressions, Expression, e);
        for (int i = 0, shown = 0; i < ITEMS * parts && shown < 3; i++) {
            const guint64 x = part_at(ours + e * ITEMS * RESULT_WORDS, bytes, i),
                          y = part_at(theirs + e * ITEMS * RESULT_WORDS, bytes, i);
            const guint32 *a = in + i / parts * ARGUMENT_WORDS;
            if (are_alike(family, expression, x, y))
                continue;
            print_error(
                "%s%d %s with a = %#lx, b = %#lx: %#lx, not %#lx\n", family->type, family->width,
                expression->text, part_at(a, bytes, i % parts % family->width),
                part_at(a + ITEMS * ARGUMENT_WORDS, bytes, i % parts % family->width), x, y);
            shown++;
            differences++;
        }
    }
    return differences;
}

TEST(test_built_in_functions)
{
    int differences = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        differences += count_differences(&families[i]);
    assert_int_equal(differences, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_built_in_functions),
        cmocka_unit_test(test_language),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
