/* aplusb: c[i] = a[i] + b[i]. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    A,
    B,
    C,
};

/* Around the widths of vectors, warps and work-groups, and of groups that do 4 or 8 items each. */
static const clg_shape checked[] = {
    {{1}, 0},   {{2}, 0},    {{3}, 0},    {{4}, 0},    {{7}, 0},     {{17}, 0},
    {{33}, 0},  {{127}, 0},  {{128}, 0},  {{129}, 0},  {{255}, 0},   {{256}, 0},
    {{513}, 0}, {{1000}, 0}, {{1024}, 0}, {{4099}, 0}, {{65539}, 0}, {{0}, 0},
};

static const clg_shape simulated[] = {{{133}, 0}, {{1}, 0}, {{128}, 0}, {{519}, 0}, {{0}, 0}};

/* Past 2^24, where a float index breaks, past four caches, and ending in a partial group. */
static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    const uint64_t most = 1 << 26, past_caches = 4 * device->cache_bytes / (3 * sizeof(float));
    const uint64_t n = past_caches < 1 << 24 ? 1 << 24 : past_caches < most ? past_caches : most;
    return (clg_shape){{requested ? requested : n / 1024 * 1024 + 1021}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    (void)buffer;
    return shape->size[0];
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    uint32_t *restrict a = buffers[A], *restrict b = buffers[B];
    const uint32_t n = shape->size[0], sign_and_fraction = 0x807FFFFF;
    const uint64_t other = clg_stream(seed, 0), places = clg_stream(seed, 1);
    /* Magnitudes from 2^-63 to 2^64, with b near enough to a for both to show in the sum. */
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t x = clg_random(seed, i), y = clg_random(other, i);
        const uint32_t exponent = 64 + (x >> 23 & 127);
        a[i] = (x & sign_and_fraction) | exponent << 23;
        b[i] = (y & sign_and_fraction) | (exponent - 4 + (y >> 23 & 7)) << 23;
    }
    /* Zeros, infinities, a NaN, a denormal and the largest values, at up to 1 place in 64. */
    static const uint32_t special[] = {0x00000000, 0x80000000, 0x7F800000, 0xFF800000,
                                       0x7FC00000, 0x00012345, 0x7F7FFFFF, 0xFF7FFFFF};
    for (uint32_t block = 0; block < n / 64; block++) {
        const uint32_t bits = clg_random(places, block), i = block * 64 + (bits & 63);
        if (bits & 64)
            a[i] = special[bits >> 8 & 7];
        /* Never -0 + -0, the one sum that starting from zero gets wrong, and harmlessly. */
        if (bits & 128 && a[i] != special[1])
            b[i] = special[bits >> 11 & 7];
    }
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const float *restrict a = buffers[A], *restrict b = buffers[B];
    float *restrict c = buffers[C];
    for (uint64_t i = 0; i < shape->size[0]; i++)
        c[i] = a[i] + b[i];
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 3.0 * sizeof(float) * shape->size[0], .flops = shape->size[0]};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t n = shape->size[0];
    clg_launch(plan, "aplusb", CLG_RANGE(n), CLG_RANGE(128), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"a", CLG_FLOAT, CLG_INPUT},
                {"b", CLG_FLOAT, CLG_INPUT},
                {"c", CLG_FLOAT, CLG_OUTPUT}},
    .elementwise = true,
    .input_fault = clg_any_input,
    CLG_SAME_NAMES,
};
