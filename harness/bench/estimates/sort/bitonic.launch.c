#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    clg_copy(plan, clg_buffer(plan, "sorted"), 0, clg_buffer(plan, "keys"), 0, 4 * n);
    for (uint64_t size = 1; size < n; size *= 2)
        for (uint64_t gap = size; gap; gap /= 2)
            clg_launch(plan, "order", CLG_RANGE(clg_pieces(n, 2 * gap) * gap), CLG_RANGE(GROUP),
                       clg_buffer(plan, "sorted"), clg_integer("size", size),
                       clg_integer("gap", gap), clg_integer("n", n));
}
