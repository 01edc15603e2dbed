/* c = a b in single precision, where a has m rows of k and b has k rows of n. */
#include <pthread.h>

#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    A,
    B,
    C
};

/* The bound on rounding grows with k until half precision would fit inside it. With these inputs
 * every partial sum is an integer below 2^24, so any order of adding is exact at any k checked. */
enum {
    INTEGERS = CLG_WIDE + 1,
    INTEGER_LIMIT = 8191
};

enum {
    ROWS = 4,
    COLUMNS = 256
}; /* The block of c that expect keeps in the cache. */

enum {
    THREADS = 16
};

static const clg_shape checked[] = {
    {{1, 1, 1}, 0},
    {{1, 70, 3}, CLG_WIDE},
    {{70, 1, 5}, 0},
    {{3, 2, 1000}, INTEGERS},
    {{2, 3, 4201}, CLG_POSITIVE},
    {{16, 16, 16}, 0},
    {{33, 17, 9}, CLG_POSITIVE},
    {{31, 65, 47}, CLG_WIDE},
    {{128, 256, 64}, 0},
    {{256, 128, 512}, INTEGERS},
    {{259, 131, 277}, CLG_POSITIVE},
    {{1, 65601, 1}, 0},
    {{65601, 1, 1}, 0},
    {{0}, 0},
};
static const clg_shape simulated[] = {{{5, 19, 17}, 0}, {{16, 32, 32}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    if (requested)
        return (clg_shape){{requested, requested, requested}, 0};
    return device->is_gpu ? (clg_shape){{2048, 2048, 1024}, 0} : (clg_shape){{384, 512, 384}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    const uint64_t m = shape->size[0], n = shape->size[1], k = shape->size[2];
    return buffer == A ? m * k : buffer == B ? k * n : m * n;
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    for (int buffer = A; buffer <= B; buffer++) {
        float *values = buffers[buffer];
        const uint64_t count = length(shape, buffer);
        const bool integers = shape->variant == INTEGERS;
        clg_random_floats(values, count, clg_stream(seed, buffer),
                          integers ? CLG_UNIT : shape->variant);
        for (uint64_t i = 0; integers && i < count; i++)
            values[i] = roundf(values[i] * (buffer == A ? INTEGER_LIMIT : 2));
    }
}

static void expect_block(const clg_shape *shape, void *const *buffers, float *slack, uint64_t top,
                         uint64_t left)
{
    const uint64_t m = shape->size[0], n = shape->size[1], k = shape->size[2];
    const uint64_t rows = m - top < ROWS ? m - top : ROWS;
    const uint64_t columns = n - left < COLUMNS ? n - left : COLUMNS;
    const float *a = buffers[A], *b = buffers[B];
    float *c = buffers[C];
    double sums[ROWS][COLUMNS] = {0};
    float magnitudes[ROWS][COLUMNS] = {0};
    for (uint64_t i = 0; i < k; i++)
        for (uint64_t y = 0; y < rows; y++) {
            const float factor = a[(top + y) * k + i];
            for (uint64_t x = 0; x < columns; x++) {
                sums[y][x] += (double)factor * b[i * n + left + x];
                magnitudes[y][x] += fabsf(factor * b[i * n + left + x]);
            }
        }
    for (uint64_t y = 0; y < rows; y++)
        for (uint64_t x = 0; x < columns; x++) {
            const uint64_t at = (top + y) * n + left + x;
            const double magnitude = magnitudes[y][x] + clg_sum_slack(k, magnitudes[y][x]);
            c[at] = (float)sums[y][x];
            /* FLT_MIN lets -0 stand for 0. */
            slack[at] = shape->variant == INTEGERS ? FLT_MIN : clg_sum_slack(k, magnitude);
        }
}

typedef struct {
    const clg_shape *shape;
    void *const *buffers;
    float *slack;
    uint64_t first_row;
} Share;

static void *expect_share(void *context)
{
    const Share *share = context;
    for (uint64_t left = 0; left < share->shape->size[1]; left += COLUMNS)
        for (uint64_t top = share->first_row; top < share->shape->size[0]; top += THREADS * ROWS)
            expect_block(share->shape, share->buffers, share->slack, top, left);
    return NULL;
}

/* This runs for every lap, and at a GPU's sizes one core would take half a minute. */
static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    Share shares[THREADS];
    pthread_t threads[THREADS];
    bool started[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (Share){shape, buffers, slack[C], (uint64_t)i * ROWS};
        started[i] = pthread_create(&threads[i], NULL, expect_share, &shares[i]) == 0;
    }
    for (int i = 0; i < THREADS; i++)
        if (started[i])
            pthread_join(threads[i], NULL);
        else
            expect_share(&shares[i]);
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.flops = 2.0 * length(shape, C) * shape->size[2]};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t m = shape->size[0], n = shape->size[1], k = shape->size[2];
    clg_launch(plan, "matmul", CLG_RANGE(n, m), CLG_RANGE(16, 16), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("m", m),
               clg_integer("n", n), clg_integer("k", k));
}

const clg_task task = {
    .size_names = {"m", "n", "k"},
    .buffers = {{"a", CLG_FLOAT, CLG_INPUT},
                {"b", CLG_FLOAT, CLG_INPUT},
                {"c", CLG_FLOAT, CLG_OUTPUT}},
    .row_sizes = {[A] = "k", [B] = "n", [C] = "n"},
    .input_fault = clg_moderate_floats,
    CLG_SAME_NAMES,
};
