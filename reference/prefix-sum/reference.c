/* The inclusive prefix sums of n floats, or of n integers modulo 2^32. */
#include "clgrade_forms.h"

#define TYPE CLG_TYPE_OR(CLG_UINT)

enum {
    VALUES,
    SUMS
};
enum {
    GROUP = 256
};

static const clg_shape checked[] = {CLG_WORD_SHAPES, {{0}, 0}};
static const clg_shape simulated[] = {{{1}, 0}, {{523}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return (clg_shape){{requested ? requested : clg_beyond_cache(device, 2) + 1021}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    (void)buffer;
    return shape->size[0];
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_terms(buffers[VALUES], shape->size[0], seed, TYPE, shape->variant);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    if (TYPE == CLG_FLOAT) {
        clg_float_sum sum = {0};
        for (uint64_t i = 0; i < shape->size[0]; i++) {
            clg_add_term(&sum, ((const float *)buffers[VALUES])[i]);
            ((float *)buffers[SUMS])[i] = (float)sum.sum;
            slack[SUMS][i] = clg_float_sum_slack(&sum);
        }
        return;
    }
    const uint32_t *values = buffers[VALUES];
    uint32_t *sums = buffers[SUMS], sum = 0;
    for (uint64_t i = 0; i < shape->size[0]; i++)
        sums[i] = sum += values[i];
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 8.0 * shape->size[0]};
}

/* Scans within groups, scans the groups' totals the same way, and adds those back. */
static void scan(clg_plan *plan, clg_argument values, clg_argument sums, uint64_t n)
{
    const uint64_t groups = clg_pieces(n, GROUP);
    const clg_argument totals = clg_scratch(plan, 4 * groups);
    clg_launch(plan, "scan_groups", CLG_RANGE(n), CLG_RANGE(GROUP), clg_named("values", values),
               clg_named("sums", sums), clg_named("totals", totals), clg_integer("n", n));
    if (groups == 1)
        return;
    const clg_argument carries = clg_scratch(plan, 4 * groups);
    scan(plan, totals, carries, groups);
    clg_launch(plan, "add_carries", CLG_RANGE(n), CLG_RANGE(GROUP), clg_named("carries", carries),
               clg_named("sums", sums), clg_integer("n", n));
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    if (TYPE == CLG_FLOAT)
        clg_option(plan, "-DCLG_ELEMENT=float");
    scan(plan, clg_buffer(plan, "values"), clg_buffer(plan, "sums"), shape->size[0]);
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"values", TYPE, CLG_INPUT}, {"sums", TYPE, CLG_OUTPUT}},
    .input_fault = TYPE == CLG_FLOAT ? clg_moderate_floats : clg_any_input,
    .has_forms = true,
    CLG_SAME_NAMES,
};
