#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0], width = device->is_gpu ? 4 : 16;
    const uint64_t group = device->is_gpu ? device->max_group_size : 256;
    if (device->is_gpu)
        clg_option(plan, "-DON_GPU");
    clg_launch(plan, "aplusb", CLG_RANGE(n / width + 1), CLG_RANGE(group), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
}
