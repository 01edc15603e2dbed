/* The sum of n floats, or of n integers modulo 2^32. */
#include "clgrade_forms.h"

#define TYPE CLG_TYPE_OR(CLG_UINT)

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
    clg_random_terms(buffers[VALUES], shape->size[0], seed, TYPE, shape->variant);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    if (TYPE == CLG_FLOAT) {
        clg_float_sum sum = {0};
        for (uint64_t i = 0; i < shape->size[0]; i++)
            clg_add_term(&sum, ((const float *)buffers[VALUES])[i]);
        *(float *)buffers[TOTAL] = (float)sum.sum;
        slack[TOTAL][0] = clg_float_sum_slack(&sum);
        return;
    }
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

/* Floats have no atomic add, so each group writes its own total and those are summed in turn. */
static void launch_passes(clg_plan *plan, clg_argument values, uint64_t n)
{
    const uint64_t groups = clg_pieces(n, 256);
    const clg_argument total =
        groups == 1 ? clg_buffer(plan, "total") : clg_scratch(plan, 4 * groups);
    clg_launch(plan, "sum", CLG_RANGE(n), CLG_RANGE(256), clg_named("values", values),
               clg_named("total", total), clg_integer("n", n));
    if (groups > 1)
        launch_passes(plan, total, groups);
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t n = shape->size[0];
    if (TYPE == CLG_FLOAT) {
        clg_option(plan, "-DCLG_ELEMENT=float -DCLG_GROUP_TOTALS");
        launch_passes(plan, clg_buffer(plan, "values"), n);
        return;
    }
    clg_fill(plan, clg_buffer(plan, "total"), 0, 4, 0);
    clg_launch(plan, "sum", CLG_RANGE(n), CLG_RANGE(256), clg_buffer(plan, "values"),
               clg_buffer(plan, "total"), clg_integer("n", n));
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"values", TYPE, CLG_INPUT}, {"total", TYPE, CLG_OUTPUT}},
    .input_fault = TYPE == CLG_FLOAT ? clg_moderate_floats : clg_any_input,
    .has_forms = true,
    CLG_SAME_NAMES,
};
