#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_launch(plan, "transpose", BY_COLUMNS ? CLG_RANGE(height, width) : CLG_RANGE(width, height),
               CLG_RANGE(X, Y), clg_buffer(plan, "matrix"), clg_buffer(plan, "transposed"),
               clg_integer("width", width), clg_integer("height", height));
}
