#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    clg_launch(plan, "aplusb", CLG_RANGE(clg_pieces(n, 4)), CLG_RANGE(GROUP), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
}
