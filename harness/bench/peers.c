/* Times what the tuned kernels are compared with, for docs/kernels.md:
 *
 *     peers add N       c = a + b on all cores, with AVX streaming stores; prints GB/s
 *     peers matmul N    CLBlast's N x N SGEMM on the first OpenCL device; prints GFlops */
#include <clblast_c.h>
#include <glib.h>
#include <immintrin.h>
#include <stdio.h>

#include "base/parallel.h"
#include "base/statistics.h"
#include "task/clgrade_inputs.h"

enum {
    WARM_LAPS = 3,
    LAPS = 25,
    LANES = 8
};

static double median_seconds(void (*lap)(void *context), void *context)
{
    double seconds[WARM_LAPS + LAPS];
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        const gint64 start = g_get_monotonic_time();
        lap(context);
        seconds[i] = (g_get_monotonic_time() - start) * 1e-6;
    }
    return statistics_estimate(seconds + WARM_LAPS, LAPS).median;
}

static float *random_floats(size_t count, int seed)
{
    float *values = g_aligned_alloc(count, sizeof *values, 4096);
    clg_random_floats(values, count, seed, CLG_UNIT);
    return values;
}

typedef struct {
    float *a, *b, *c;
    size_t share; /* Elements for each core. */
} Addition;

__attribute__((target("avx"))) static void add_share(size_t core, void *context)
{
    const Addition sum = *(Addition *)context;
    for (size_t i = core * sum.share; i < (core + 1) * sum.share; i += LANES)
        _mm256_stream_ps(sum.c + i, _mm256_load_ps(sum.a + i) + _mm256_load_ps(sum.b + i));
    _mm_sfence();
}

static void add(void *context)
{
    parallel_for(parallel_cores(), parallel_cores(), add_share, context);
}

static double add_rate(size_t n)
{
    const size_t share = n / parallel_cores() / LANES * LANES;
    Addition sum = {random_floats(n, 1), random_floats(n, 2), random_floats(n, 3), share};
    return 3.0 * sizeof(float) * share * parallel_cores() / median_seconds(add, &sum);
}

typedef struct {
    cl_command_queue queue;
    cl_mem matrices[3];
    size_t n;
    bool failed;
} Product;

static void multiply(void *context)
{
    Product *product = context;
    const size_t n = product->n;
    product->failed |=
        CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                     product->matrices[0], 0, n, product->matrices[1], 0, n, 0,
                     product->matrices[2], 0, n, &product->queue, NULL) != CLBlastSuccess ||
        clFinish(product->queue) != CL_SUCCESS;
}

static double matmul_rate(size_t n)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    Product product = {.queue = clCreateCommandQueue(context, device, 0, NULL), .n = n};
    for (int i = 0; i < 3; i++)
        product.matrices[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * n * sizeof(float),
                                             random_floats(n * n, i), NULL);
    const double seconds = median_seconds(multiply, &product);
    return product.failed ? 0 : 2.0 * n * n * n / seconds;
}

int main(int argc, char **argv)
{
    guint64 n = 0;
    const bool adds = argc == 3 && g_str_equal(argv[1], "add");
    if (argc != 3 || (!adds && !g_str_equal(argv[1], "matmul")) ||
        !g_ascii_string_to_unsigned(argv[2], 10, 1, adds ? G_MAXUINT32 : G_MAXUINT16, &n, NULL)) {
        fputs("usage: peers add|matmul N\n", stderr);
        return 2;
    }
    const double rate = adds ? add_rate(n) : matmul_rate(n);
    if (rate == 0) {
        fputs("peers: the device or CLBlast refused that size\n", stderr);
        return 1;
    }
    printf("%.1f %s\n", rate * 1e-9, adds ? "GB/s" : "GFlops");
    return 0;
}
