/* clgrade_inputs.h: input distributions, sizes and error bounds for a task's reference.c. */
#pragma once

#include <float.h>
#include <math.h>

#include "clgrade_task.h"

/* The largest relative error of one single-precision operation. */
#define CLG_ROUNDOFF (FLT_EPSILON / 2.0)

typedef enum {
    CLG_ANY_BITS,
    CLG_FEW_VALUES, /* Seven of them, so most elements have equals. */
    CLG_EXTREMES,   /* At and next to 0, 2^31 and 2^32 - 1. */
    CLG_ASCENDING,
    CLG_DESCENDING,
} clg_word_distribution;

/* For a list of shapes whose one size counts words, and whose variant is their distribution: the
 * edges of a warp, of a group of 256, and of 256 such groups. */
// clang-format off
#define CLG_WORD_SHAPES                                                                            \
    {{1}, 0}, {{2}, 0}, {{31}, 0}, {{255}, 0}, {{256}, 0}, {{257}, 0}, {{1000}, CLG_EXTREMES},     \
    {{8193}, CLG_FEW_VALUES}, {{65536}, CLG_ASCENDING}, {{65537}, 0}, {{1000003}, 0}
// clang-format on

static inline void clg_random_words(uint32_t *words, uint64_t n, uint64_t seed,
                                    clg_word_distribution distribution)
{
    for (uint64_t i = 0; i < n; i++)
        words[i] = clg_random(seed, i);
    if (distribution == CLG_ANY_BITS || n == 0)
        return;

    const uint32_t gap = UINT32_MAX / n;
    for (uint64_t i = 0; i < n; i++) {
        const uint32_t bits = words[i];
        if (distribution == CLG_FEW_VALUES)
            words[i] = clg_random(~seed, bits % 7);
        else if (distribution == CLG_EXTREMES)
            words[i] = (bits & 0x80000000U) + (bits & 3) - 2;
        else
            words[i] = (distribution == CLG_ASCENDING ? i : n - 1 - i) * gap + bits % gap;
    }
}

typedef enum {
    CLG_UNIT,     /* From -1 to 1. */
    CLG_POSITIVE, /* From 0 to 1, so that a lost term cannot cancel another. */
    CLG_WIDE,     /* Both signs, up to 2^20: beyond the range of half precision. */
} clg_float_distribution;

static inline void clg_random_floats(float *floats, uint64_t n, uint64_t seed,
                                     clg_float_distribution distribution)
{
    for (uint64_t i = 0; i < n; i++) {
        const uint32_t bits = clg_random(seed, i);
        const float unit = (float)(int32_t)(bits | 1) * 0x1p-31F;
        const float scale = (float)(int32_t)(1U << (bits >> 1) % 31) * 0x1p-10F;
        floats[i] = distribution == CLG_WIDE       ? unit * scale
                    : distribution == CLG_POSITIVE ? fabsf(unit)
                                                   : unit;
    }
}

/* How far a single-precision sum of products, added in any order, can lie from the exact sum
 * rounded to a float. magnitude is the sum of the products' absolute values, or more. */
static inline float clg_sum_slack(uint64_t terms, double magnitude)
{
    const double worst = (double)(terms + 2) * CLG_ROUNDOFF;
    return (float)(worst / (1 - worst) * magnitude + (double)(terms + 1) * FLT_MIN);
}

/* A power of two of four-byte elements, such that this many buffers of them are four times the
 * cache. Drivers of GPUs understate their caches, and a server's would make a check too long. */
static inline uint64_t clg_beyond_cache(const clg_device *device, unsigned buffers)
{
    const uint64_t most_bytes = (uint64_t)512 << 20;
    const uint64_t bytes = device->is_gpu || device->cache_bytes > most_bytes / 4
                               ? most_bytes
                               : 4 * device->cache_bytes;
    uint64_t n = 1 << 22;
    while (n * 4 * buffers < bytes && n * 8 <= device->max_buffer_bytes)
        n *= 2;
    return n;
}

/* A width and a height whose product is a given power of two; or the requested width, if any, by
 * half of it. */
static inline clg_shape clg_matrix_shape(uint64_t elements, uint64_t requested_width)
{
    if (requested_width)
        return (clg_shape){.size = {requested_width, (requested_width + 1) / 2}};
    uint64_t width = 1;
    while (width * width < elements)
        width *= 2;
    return (clg_shape){.size = {width, elements / width}};
}

/* An input_fault for a task that takes any values. */
static inline const char *clg_any_input(const clg_shape *shape, void *const *buffers, int buffer,
                                        uint64_t index)
{
    (void)shape, (void)buffers, (void)buffer, (void)index;
    return NULL;
}

/* One for floats whose products and sums must not overflow. */
static inline const char *clg_moderate_floats(const clg_shape *shape, void *const *buffers,
                                              int buffer, uint64_t index)
{
    (void)shape;
    return fabsf(((const float *)buffers[buffer])[index]) <= 1e15F
               ? NULL
               : "values lie between -1e15 and 1e15";
}
