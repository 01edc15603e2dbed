#include "clgrade_plan.h"

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    int passes = 1;
    while ((uint64_t)1 << passes < n)
        passes++;
    const clg_argument sides[] = {clg_scratch(plan, 4 * n), clg_buffer(plan, "sorted")};
    for (int pass = 0; pass < passes; pass++)
        clg_launch(plan, "merge", CLG_RANGE(clg_pieces(n, EACH)), CLG_RANGE(GROUP),
                   pass ? sides[(passes - pass + 1) % 2] : clg_buffer(plan, "keys"),
                   sides[(passes - pass) % 2], clg_integer("run", (int64_t)1 << pass),
                   clg_integer("n", n));
}
