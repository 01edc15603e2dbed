#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t m = shape->size[0], n = shape->size[1], k = shape->size[2];
    clg_launch(plan, "matmul", CLG_RANGE(clg_pieces(n, R), clg_pieces(m, R)), CLG_RANGE(16, 16),
               clg_buffer(plan, "a"), clg_buffer(plan, "b"), clg_buffer(plan, "c"),
               clg_integer("m", m), clg_integer("n", n), clg_integer("k", k));
}
