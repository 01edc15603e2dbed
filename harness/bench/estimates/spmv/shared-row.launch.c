#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t rows = shape->size[0];
    clg_launch(plan, "spmv", CLG_RANGE(rows * LANES), CLG_RANGE(GROUP),
               clg_buffer(plan, "row_starts"), clg_buffer(plan, "columns"),
               clg_buffer(plan, "values"), clg_buffer(plan, "x"), clg_buffer(plan, "y"),
               clg_integer("rows", rows));
}
