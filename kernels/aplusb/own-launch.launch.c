#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0], run = device->is_gpu ? 2 : 64;
    clg_option(plan, device->is_gpu ? "-DRUN=2" : "-DRUN=64");
    clg_launch(plan, "aplusb", CLG_RANGE(n / run + 1), CLG_RANGE(128), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
}
