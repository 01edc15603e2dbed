/* clgrade_forms.h: inputs and bounds for a reference.c that takes "element" and "range" from
 * task.json. clgrade passes them as CLG_FORM_TYPE, CLG_FORM_LOW and CLG_FORM_HIGH. */
#pragma once

#include "clgrade_inputs.h"
#include "clgrade_plan.h"

/* The type of the data, given the reference's own. */
#ifdef CLG_FORM_TYPE
#define CLG_TYPE_OR(own) CLG_FORM_TYPE
#else
#define CLG_TYPE_OR(own) ((clg_type)(own))
#endif

#ifdef CLG_FORM_LOW
#define CLG_HAS_RANGE true
#else
#define CLG_HAS_RANGE false
#define CLG_FORM_LOW 0
#define CLG_FORM_HIGH 0
#endif

typedef struct {
    double low, high;
} clg_interval;

static inline clg_interval clg_form_range(clg_type type)
{
    return CLG_HAS_RANGE       ? (clg_interval){CLG_FORM_LOW, CLG_FORM_HIGH}
           : type == CLG_FLOAT ? (clg_interval){-1, 1}
           : type == CLG_INT   ? (clg_interval){INT32_MIN, INT32_MAX}
                               : (clg_interval){0, UINT32_MAX};
}

/* Maps words onto the integers from low to high, in the same order. */
static inline int64_t clg_scale_word(uint32_t word, int64_t low, int64_t high)
{
    return low + (int64_t)(word * (uint64_t)(high - low + 1) >> 32);
}

/* Elements in the form's range. No float is NaN, denormal or negative zero. */
static inline void clg_random_elements(void *elements, uint64_t n, uint64_t seed, clg_type type,
                                       clg_word_distribution distribution)
{
    const clg_interval range = clg_form_range(type);
    uint32_t *words = elements;
    clg_random_words(words, n, seed, distribution);
    for (uint64_t i = 0; i < n; i++) {
        if (type == CLG_FLOAT) {
            const double share = words[i] / (double)UINT32_MAX;
            const float value = (float)(range.low * (1 - share) + range.high * share);
            memcpy(&words[i], &(float){fabsf(value) < FLT_MIN ? 0 : value}, sizeof value);
        } else {
            words[i] = clg_scale_word(words[i], (int64_t)range.low, (int64_t)range.high);
        }
    }
}

enum {
    CLG_EXACT_STEPS = 1 << FLT_MANT_DIG /* A float holds every whole number up to this. */
};

/* Terms of one or two steps. Past CLG_EXACT_STEPS terms some must be zero, but none near the ends,
 * where kernels lose them most often. */
static inline void clg_small_terms(float *terms, uint64_t n, uint64_t seed, float step)
{
    const clg_interval range = clg_form_range(CLG_FLOAT);
    const uint64_t edge = 1 << 14;
    const double mean = fmin(1.5, 0.99 * CLG_EXACT_STEPS / (double)n);
    const float even = range.high >= 2 * step ? step : -step;
    const float odd = range.low <= -2 * step ? -step : step;
    for (uint64_t i = 0; i < n; i++) {
        const uint32_t bits = clg_random(seed, i);
        const int steps = (int)((i < edge || i >= n - edge ? 1.5 : mean) + bits * 0x1p-32);
        terms[i] = steps ? (float)steps * (bits & 1 ? odd : even) : 0;
    }
}

/* Elements to be added up. Floats are multiples of a power of two so large that every order of
 * adding is exact, and are not zero, so that a lost one shows. Where the range holds too few such
 * values, they may lie nearer to zero than it does. */
static inline void clg_random_terms(void *terms, uint64_t n, uint64_t seed, clg_type type,
                                    clg_word_distribution distribution)
{
    if (type != CLG_FLOAT) {
        clg_random_elements(terms, n, seed, type, distribution);
        return;
    }
    const clg_interval range = clg_form_range(type);
    const int sign = range.high >= -range.low ? 1 : -1;
    const int top = ilogb(fmax(range.high, -range.low)) + 1;
    const int bits = ilogb(CLG_EXACT_STEPS / (double)n);
    if (bits < 2) {
        clg_small_terms(terms, n, seed, ldexpf(1, top - 2));
        return;
    }
    const float step = ldexpf(1, top - bits);
    int64_t low = (int64_t)ceil(range.low / step), high = (int64_t)floor(range.high / step);
    if (low >= high && sign > 0)
        low = high - 1;
    else if (low >= high)
        high = low + 1;
    uint32_t *words = terms;
    clg_random_words(words, n, seed, distribution);
    for (uint64_t i = 0; i < n; i++) {
        const int64_t steps = clg_scale_word(words[i], low, high);
        memcpy(&words[i], &(float){(float)(steps ? steps : sign) * step}, sizeof step);
    }
}

/* A running sum of floats. It starts as zeros. */
typedef struct {
    double sum, magnitude, count;
    float step; /* The largest power of two that divides every term. */
} clg_float_sum;

static inline void clg_add_term(clg_float_sum *sum, float term)
{
    const float size = fabsf(term);
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits = bits & 0x7FFFFF ? bits & (bits - 1) : 0;
    float without_last_bit;
    memcpy(&without_last_bit, &bits, sizeof bits);
    const float step = size - without_last_bit;
    if (step > 0 && (sum->step == 0 || step < sum->step))
        sum->step = step;
    sum->sum += term;
    sum->magnitude += size;
    sum->count++;
}

/* The error allowed in any order of adding. An exact sum is allowed only the sign of a zero. The
 * other bound holds for any count (Jeannerod and Rump, 2013). */
static inline float clg_float_sum_slack(const clg_float_sum *sum)
{
    if (sum->step >= FLT_MIN && sum->magnitude <= (double)sum->step * CLG_EXACT_STEPS)
        return FLT_MIN;
    return (float)((sum->count + 2) * (CLG_ROUNDOFF * sum->magnitude + FLT_MIN));
}
