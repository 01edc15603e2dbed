#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    clg_fill(plan, clg_buffer(plan, "total"), 0, 4, 0);
    clg_launch(plan, "sum", CLG_RANGE(n), CLG_RANGE(GROUP), clg_buffer(plan, "values"),
               clg_buffer(plan, "total"), clg_integer("n", n));
}
