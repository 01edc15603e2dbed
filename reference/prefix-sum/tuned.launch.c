#include "clgrade_plan.h"

enum {
    GROUP = 128,
    GPU_SPAN = 8192,
    SPREAD = 4,
    CPU_SPAN = 131072
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0], span = device->is_gpu ? GPU_SPAN : CPU_SPAN;
    const uint64_t tiles = clg_pieces(n, span), state_bytes = 8 * SPREAD * (1 + tiles);
    const uint64_t group = device->is_gpu ? GROUP : 1;
    const clg_argument values = clg_buffer(plan, "values"), states = clg_scratch(plan, state_bytes);
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "SPAN", span);
    CLG_DEFINE(plan, GROUP);
    CLG_DEFINE(plan, SPREAD);
    if (device->is_gpu)
        clg_fill(plan, states, 0, state_bytes, 0);
    else if (tiles > 1)
        clg_launch(plan, "sum_tiles", CLG_RANGE(tiles - 1), CLG_RANGE(1), values, states);
    clg_launch(plan, "scan", CLG_RANGE(tiles * group), CLG_RANGE(group), values,
               clg_buffer(plan, "sums"), states, clg_integer("n", n));
}
