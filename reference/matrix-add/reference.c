/* c = a + b for matrices of unsigned integers, once with coalesced access and once without. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    A,
    B,
    C
};

/* The variant says which kernel runs. */
enum {
    GOOD,
    BAD
};
static const char *const kernels[] = {"aplusb_matrix_good", "aplusb_matrix_bad"};

static const clg_shape checked[] = {
    {{1, 1}, GOOD},
    {{1, 1}, BAD},
    {{1, 300}, GOOD},
    {{1, 300}, BAD},
    {{300, 1}, GOOD},
    {{300, 1}, BAD},
    {{33, 17}, GOOD},
    {{33, 17}, BAD},
    {{255, 513}, GOOD},
    {{255, 513}, BAD},
    {{1024, 512}, GOOD},
    {{1024, 512}, BAD},
    {{1031, 259}, GOOD},
    {{1031, 259}, BAD},
    {{65601, 2}, GOOD},
    {{2, 65601}, BAD},
    {{65601, 2}, BAD},
    {{2, 65601}, GOOD},
    {{0}, 0},
};
static const clg_shape simulated[] = {
    {{35, 9}, GOOD}, {{35, 9}, BAD}, {{64, 32}, GOOD}, {{64, 32}, BAD}, {{0}, 0},
};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return clg_matrix_shape(clg_beyond_cache(device, 3), requested);
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    (void)buffer;
    return shape->size[0] * shape->size[1];
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_words(buffers[A], length(shape, A), clg_stream(seed, A), CLG_ANY_BITS);
    clg_random_words(buffers[B], length(shape, B), clg_stream(seed, B), CLG_ANY_BITS);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const uint32_t *a = buffers[A], *b = buffers[B];
    uint32_t *c = buffers[C];
    for (uint64_t i = 0, n = length(shape, C); i < n; i++)
        c[i] = a[i] + b[i];
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 12.0 * length(shape, C)};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_launch(plan, kernels[shape->variant], CLG_RANGE(width, height), CLG_RANGE(32, 8),
               clg_buffer(plan, "a"), clg_buffer(plan, "b"), clg_buffer(plan, "c"),
               clg_integer("width", width), clg_integer("height", height));
}

const clg_task task = {
    .size_names = {"width", "height"},
    .buffers = {{"a", CLG_UINT, CLG_INPUT},
                {"b", CLG_UINT, CLG_INPUT},
                {"c", CLG_UINT, CLG_OUTPUT}},
    .elementwise = true,
    .variant_names = kernels,
    .row_sizes = {[A] = "width", [B] = "width", [C] = "width"},
    .input_fault = clg_any_input,
    CLG_SAME_NAMES,
};
