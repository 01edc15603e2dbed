/* The sum of n unsigned integers, modulo 2^32. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    VALUES,
    TOTAL
};

static const clg_shape checked[] = {CLG_WORD_SHAPES, {{0}, 0}};
/* Large enough that a whole group's atomics at each size leave room under the rubric's bound. */
static const clg_shape simulated[] = {{{1}, 0}, {{4093}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return (clg_shape){{requested ? requested : clg_beyond_cache(device, 1) + 1021}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    return buffer == VALUES ? shape->size[0] : 1;
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_words(buffers[VALUES], shape->size[0], seed, shape->variant);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const uint32_t *values = buffers[VALUES];
    uint32_t total = 0;
    for (uint64_t i = 0; i < shape->size[0]; i++)
        total += values[i];
    *(uint32_t *)buffers[TOTAL] = total;
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 4.0 * shape->size[0]};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t n = shape->size[0];
    clg_fill(plan, clg_buffer(plan, "total"), 0, 4, 0);
    clg_launch(plan, "sum", CLG_RANGE(n), CLG_RANGE(256), clg_buffer(plan, "values"),
               clg_buffer(plan, "total"), clg_integer("n", n));
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"values", CLG_UINT, CLG_INPUT}, {"total", CLG_UINT, CLG_OUTPUT}},
    .input_fault = clg_any_input,
    CLG_SAME_NAMES,
};
