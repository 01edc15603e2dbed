#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    const uint64_t n = shape->size[0];
    const clg_argument sorted = clg_buffer(plan, "sorted");
    clg_copy(plan, sorted, 0, clg_buffer(plan, "keys"), 0, 4 * n);
    for (uint64_t run = 1; run < n; run *= 2)
        for (uint64_t reach = run; reach > 0; reach /= 2)
            clg_launch(plan, "exchange", CLG_RANGE(clg_pieces(n, 2 * reach) * reach), CLG_RANGE(64),
                       sorted, clg_integer("reach", reach),
                       clg_integer("flip", reach == run ? 2 * run - 1 : reach),
                       clg_integer("n", n));
}
