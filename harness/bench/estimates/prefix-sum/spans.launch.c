#include "clgrade_plan.h"

static void scan(clg_plan *plan, clg_argument values, clg_argument sums, uint64_t n)
{
    const uint64_t groups = clg_pieces(n, GROUP * EACH);
    const clg_argument totals = clg_scratch(plan, 4 * groups),
                       carries = clg_scratch(plan, 4 * groups);
    clg_launch(plan, "scan", CLG_RANGE(groups * GROUP), CLG_RANGE(GROUP), values, sums, totals,
               clg_integer("n", n));
    if (groups == 1)
        return;
    scan(plan, totals, carries, groups);
    clg_launch(plan, "add", CLG_RANGE(n), CLG_RANGE(256), carries, sums, clg_integer("n", n));
}

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    scan(plan, clg_buffer(plan, "values"), clg_buffer(plan, "sums"), shape->size[0]);
}
