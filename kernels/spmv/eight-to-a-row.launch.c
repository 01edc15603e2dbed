#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t rows = shape->size[0];
    clg_launch(plan, "spmv", CLG_RANGE(8 * rows), CLG_RANGE(128), clg_buffer(plan, "row_starts"),
               clg_buffer(plan, "columns"), clg_buffer(plan, "values"), clg_buffer(plan, "x"),
               clg_buffer(plan, "y"), clg_integer("rows", rows), clg_local(128 * sizeof(float)));
}
