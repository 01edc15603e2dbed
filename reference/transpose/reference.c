/* The transpose of a matrix of floats with `height` rows of `width`. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    MATRIX,
    TRANSPOSED
};
enum {
    BLOCK = 16
};

static const clg_shape checked[] = {
    {{1, 1}, 0},     {{1, 300}, 0},          {{300, 1}, 0},
    {{16, 16}, 0},   {{33, 17}, 0},          {{31, 65}, CLG_WIDE},
    {{256, 256}, 0}, {{128, 512}, CLG_WIDE}, {{1031, 259}, CLG_WIDE},
    {{65601, 2}, 0}, {{2, 65601}, 0},        {{0}, 0},
};
static const clg_shape simulated[] = {{{35, 19}, 0}, {{5, 37}, 0}, {{64, 32}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return clg_matrix_shape(clg_beyond_cache(device, 2), requested);
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    (void)buffer;
    return shape->size[0] * shape->size[1];
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_floats(buffers[MATRIX], length(shape, MATRIX), seed, shape->variant);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const uint64_t width = shape->size[0], height = shape->size[1];
    const float *matrix = buffers[MATRIX];
    float *transposed = buffers[TRANSPOSED];
    for (uint64_t top = 0; top < height; top += BLOCK)
        for (uint64_t x = 0; x < width; x++)
            for (uint64_t y = top; y < top + BLOCK && y < height; y++)
                transposed[x * height + y] = matrix[y * width + x];
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 8.0 * length(shape, MATRIX)};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_launch(plan, "transpose", CLG_RANGE(width, height), CLG_RANGE(16, 16),
               clg_buffer(plan, "matrix"), clg_buffer(plan, "transposed"),
               clg_integer("width", width), clg_integer("height", height));
}

const clg_task task = {
    .size_names = {"width", "height"},
    .buffers = {{"matrix", CLG_FLOAT, CLG_INPUT}, {"transposed", CLG_FLOAT, CLG_OUTPUT}},
    .row_sizes = {[MATRIX] = "width", [TRANSPOSED] = "height"},
    .input_fault = clg_any_input,
    CLG_SAME_NAMES,
};
