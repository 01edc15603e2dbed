/* n keys in ascending order. */
#include <stdlib.h>

#include "clgrade_forms.h"

#define TYPE CLG_TYPE_OR(CLG_UINT)

enum {
    KEYS,
    SORTED
};
enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static const clg_shape checked[] = {
    {{1}, 0},
    {{2}, CLG_DESCENDING},
    {{3}, 0},
    {{255}, 0},
    {{256}, CLG_FEW_VALUES},
    {{257}, CLG_EXTREMES},
    {{1000}, CLG_ASCENDING},
    {{4097}, CLG_DESCENDING},
    {{8192}, 0},
    {{20011}, CLG_EXTREMES},
    {{70001}, CLG_FEW_VALUES},
    {{0}, 0},
};
static const clg_shape simulated[] = {{{1}, 0}, {{37}, CLG_FEW_VALUES}, {{267}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return (clg_shape){{requested ? requested : device->is_gpu ? 30000001 : 250007}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    (void)buffer;
    return shape->size[0];
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_elements(buffers[KEYS], shape->size[0], seed, TYPE, shape->variant);
}

/* A word whose unsigned order is the order of the keys. */
static uint32_t rank(uint32_t key)
{
    const uint32_t sign = 0x80000000U;
    return TYPE == CLG_UINT ? key : TYPE == CLG_FLOAT && key & sign ? ~key : key ^ sign;
}

static void sort_by_digit(const uint32_t *from, uint32_t *to, uint64_t n, int shift)
{
    uint64_t places[DIGITS + 1] = {0};
    for (uint64_t i = 0; i < n; i++)
        places[(rank(from[i]) >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (uint64_t i = 0; i < n; i++)
        to[places[(rank(from[i]) >> shift) % DIGITS]++] = from[i];
}

/* A radix sort, since this runs for every lap and qsort is ten times slower. */
static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const uint64_t n = shape->size[0];
    uint32_t *spare = malloc(n * sizeof *spare);
    if (!spare)
        abort();
    for (int shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(buffers[shift ? SORTED : KEYS], spare, n, shift);
        sort_by_digit(spare, buffers[SORTED], n, shift + DIGIT_BITS);
    }
    free(spare);
}

/* Comparisons cannot order NaN or the two zeros, and a device may take a denormal for zero. */
static const char *float_fault(const clg_shape *shape, void *const *buffers, int buffer,
                               uint64_t index)
{
    (void)shape;
    const float key = ((const float *)buffers[buffer])[index];
    return isnormal(key) || (key == 0 && !signbit(key))
               ? NULL
               : "keys are finite, and none is denormal or negative zero";
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.keys = shape->size[0]};
}

/* Merges runs of 1, 2, 4... keys, back and forth, so that the last pass writes `sorted`. */
static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    if (TYPE != CLG_UINT)
        clg_option(plan, TYPE == CLG_INT ? "-DCLG_ELEMENT=int" : "-DCLG_ELEMENT=float");
    const uint64_t n = shape->size[0];
    int passes = 1;
    while ((uint64_t)1 << passes < n)
        passes++;
    const clg_argument sides[] = {clg_scratch(plan, 4 * n), clg_buffer(plan, "sorted")};
    clg_argument from = clg_buffer(plan, "keys");
    for (int pass = 0; pass < passes; pass++) {
        const clg_argument to = sides[(passes - pass) % 2];
        clg_launch(plan, "merge", CLG_RANGE(n), CLG_RANGE(256), clg_named("from", from),
                   clg_named("to", to), clg_integer("run", (int64_t)1 << pass),
                   clg_integer("n", n));
        from = to;
    }
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"keys", TYPE, CLG_INPUT}, {"sorted", TYPE, CLG_OUTPUT}},
    .input_fault = TYPE == CLG_FLOAT ? float_fault : clg_any_input,
    .has_forms = true,
    CLG_SAME_NAMES,
};
