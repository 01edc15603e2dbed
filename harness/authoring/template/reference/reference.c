/* TASK_NAME: y[i] is the mean of x[i], x[i + 1] and x[i + 2]. Change it into your own problem, and
 * run `clgrade task verify` on this task's folder. clgrade_task.h explains every field. */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

/* The buffers, in the order of task.buffers below. */
enum {
    X,
    Y
};

/* {{sizes}, variant}. Here the variant is the distribution of the inputs. Include sizes that leave
 * the last group partly empty, or a missing guard will pass. */
static const clg_shape checked[] = {
    {{1}, 0}, {{127}, 0}, {{128}, CLG_POSITIVE}, {{129}, CLG_WIDE}, {{100003}, CLG_WIDE}, {{0}, 0},
};
static const clg_shape simulated[] = {{{1}, 0}, {{261}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    return (clg_shape){{requested ? requested : clg_beyond_cache(device, 2) + 21}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    return shape->size[0] + (buffer == X ? 2 : 0);
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    clg_random_floats(buffers[X], length(shape, X), seed, shape->variant);
}

/* Compute in double precision, and allow what single precision may honestly lose. */
static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    const float *x = buffers[X];
    float *y = buffers[Y];
    for (uint64_t i = 0; i < shape->size[0]; i++) {
        const double first = x[i], second = x[i + 1], third = x[i + 2];
        y[i] = (float)((first + second + third) / 3);
        /* OpenCL lets a division be off by as much as five more additions would be. */
        slack[Y][i] = clg_sum_slack(3 + 5, (fabs(first) + fabs(second) + fabs(third)) / 3);
    }
}

static clg_work work(const clg_shape *shape)
{
    return (clg_work){.bytes = 4.0 * (length(shape, X) + length(shape, Y))};
}

/* The default plan, for submissions without a launch.c. */
static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t n = shape->size[0];
    clg_launch(plan, "smooth", CLG_RANGE(n), CLG_RANGE(128), clg_buffer(plan, "x"),
               clg_buffer(plan, "y"), clg_integer("n", n));
}

const clg_task task = {
    .size_names = {"n"},
    .buffers = {{"x", CLG_FLOAT, CLG_INPUT}, {"y", CLG_FLOAT, CLG_OUTPUT}},
    .input_fault = clg_moderate_floats,
    CLG_SAME_NAMES,
};
