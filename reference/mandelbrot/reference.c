/* For each point c = xs[column] + i ys[row], how many steps of z = z^2 + c from 0 leave |z| <= 2.
 *
 * Near the set's edge, rounding changes the count by any amount. So the orbit is followed in double
 * precision together with a bound on how far a single-precision orbit can have strayed from it.
 * That gives each point its own range of honest counts, which for most points is one number. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

enum {
    XS,
    YS,
    COUNTS
};
enum {
    LANES = 16,
    FLOPS_PER_STEP = 8,
    WORK_SAMPLES = 128
};

typedef struct {
    double x, y, side;
} View;

/* By variant: the whole set, a valley on its edge, and mostly the plane outside it. */
static const View views[] = {{-0.7, 0, 2.6}, {-0.75, 0.15, 0.2}, {0, 0, 6}};

static const clg_shape checked[] = {
    {{1, 1, 1}, 0},     {{1, 300, 20}, 0},  {{300, 1, 7}, 2},     {{16, 16, 256}, 0},
    {{33, 17, 100}, 1}, {{31, 65, 33}, 2},  {{259, 131, 257}, 1}, {{128, 256, 64}, 0},
    {{5, 3, 1100}, 0},  {{65601, 1, 3}, 2}, {{1, 65601, 3}, 2},   {{0}, 0},
};
static const clg_shape simulated[] = {{{35, 19, 9}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    const uint64_t side = requested ? requested : device->is_gpu ? 2048 : 512;
    return (clg_shape){{side, side, 256}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    return buffer == COUNTS ? shape->size[0] * shape->size[1] : shape->size[buffer];
}

/* Each line of the grid lies at a random place within its pixel. */
static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    const View *view = &views[shape->variant];
    for (int axis = XS; axis <= YS; axis++) {
        float *lines = buffers[axis];
        const uint64_t count = shape->size[axis];
        clg_random_floats(lines, count, clg_stream(seed, axis), CLG_POSITIVE);
        for (uint64_t i = 0; i < count; i++)
            lines[i] = (float)((axis == XS ? view->x : view->y) +
                               ((i + (double)lines[i]) / count - 0.5) * view->side);
    }
}

typedef struct {
    double count[LANES], fewest[LANES], most[LANES];
} Counts;

/* Follows LANES points of a row side by side, which the compiler turns into vector code. */
static Counts follow(const double *cx, double cy, uint64_t iterations)
{
    Counts counts = {0};
    double x[LANES] = {0}, y[LANES] = {0}, radius[LANES] = {0}, error[LANES] = {0};
    for (uint64_t step = 0; step < iterations; step++) {
        const double done = (double)step;
        int64_t undecided = 0;
        for (int i = 0; i < LANES; i++) {
            /* Squaring stretches the old error; six roundings cover any way to write the step. */
            const double reach = radius[i] + error[i];
            error[i] = error[i] * (radius[i] + reach) +
                       6 * CLG_ROUNDOFF * (reach * reach + fabs(cx[i]) + fabs(cy));
            const double next_x = x[i] * x[i] - y[i] * y[i] + cx[i];
            y[i] = 2 * x[i] * y[i] + cy;
            x[i] = next_x;
            radius[i] = sqrt(x[i] * x[i] + y[i] * y[i]);

            /* The test of |z| rounds too. A NaN, once the bound has overflowed, decides nothing. */
            const double doubt = error[i] + 16 * CLG_ROUNDOFF;
            counts.count[i] += (counts.count[i] == done) & (radius[i] <= 2) ? 1 : 0;
            counts.fewest[i] += (counts.fewest[i] == done) & (radius[i] + doubt <= 2) ? 1 : 0;
            counts.most[i] += (counts.most[i] == done) & !(radius[i] - doubt > 2) ? 1 : 0;
            undecided |= counts.most[i] > done;
        }
        if (!undecided)
            break;
    }
    return counts;
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    const uint64_t width = shape->size[0], height = shape->size[1];
    const float *xs = buffers[XS], *ys = buffers[YS];
    float *expected = buffers[COUNTS];
    for (uint64_t row = 0; row < height; row++)
        for (uint64_t left = 0; left < width; left += LANES) {
            double cx[LANES];
            for (uint64_t i = 0; i < LANES; i++)
                cx[i] = xs[left + i < width ? left + i : left];
            const Counts counts = follow(cx, ys[row], shape->size[2]);
            for (uint64_t i = 0; i < LANES && left + i < width; i++) {
                const double count = counts.count[i];
                expected[row * width + left + i] = (float)count;
                slack[COUNTS][row * width + left + i] =
                    (float)fmax(count - counts.fewest[i], counts.most[i] - count);
            }
        }
}

/* Only the steps that are really taken count, estimated on a coarse grid of the same view. */
static clg_work work(const clg_shape *shape)
{
    const clg_shape coarse = {{WORK_SAMPLES, WORK_SAMPLES, shape->size[2]}, shape->variant};
    float xs[WORK_SAMPLES], ys[WORK_SAMPLES];
    float counts[WORK_SAMPLES * WORK_SAMPLES], slack[WORK_SAMPLES * WORK_SAMPLES];
    void *const buffers[] = {xs, ys, counts};
    generate(&coarse, 0, buffers);
    expect(&coarse, buffers, (float *const[]){[COUNTS] = slack});
    double steps = 0;
    for (uint64_t i = 0; i < length(&coarse, COUNTS); i++)
        steps += fmin(counts[i] + 1, shape->size[2]);
    return (clg_work){.flops =
                          FLOPS_PER_STEP * steps / length(&coarse, COUNTS) * length(shape, COUNTS)};
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_launch(plan, "mandelbrot", CLG_RANGE(width, height), CLG_RANGE(16, 16),
               clg_buffer(plan, "xs"), clg_buffer(plan, "ys"), clg_buffer(plan, "counts"),
               clg_integer("width", width), clg_integer("height", height),
               clg_integer("iterations", shape->size[2]));
}

const clg_task task = {
    .size_names = {"width", "height", "iterations"},
    .buffers = {{"xs", CLG_FLOAT, CLG_INPUT},
                {"ys", CLG_FLOAT, CLG_INPUT},
                {"counts", CLG_FLOAT, CLG_OUTPUT}},
    .row_sizes = {[COUNTS] = "width"},
    .input_fault = clg_moderate_floats,
    CLG_SAME_NAMES,
};
