#include "clgrade_plan.h"

enum {
    GROUP = 256,
    BATCH = 1024,
    GPU_ROWS = 64,
    CPU_ROWS = 1024
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t rows = shape->size[0];
    const uint64_t span = device->is_gpu ? GPU_ROWS : CPU_ROWS, group = device->is_gpu ? GROUP : 1;
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "ROWS", span);
    CLG_DEFINE(plan, GROUP);
    CLG_DEFINE(plan, BATCH);
    clg_launch(plan, "spmv", CLG_RANGE(clg_pieces(rows, span) * group), CLG_RANGE(group),
               clg_buffer(plan, "row_starts"), clg_buffer(plan, "columns"),
               clg_buffer(plan, "values"), clg_buffer(plan, "x"), clg_buffer(plan, "y"),
               clg_integer("rows", rows));
}
