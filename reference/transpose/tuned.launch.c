#include "clgrade_plan.h"

enum {
    TILE = 64,
    ROWS = 8,
    STRIP = 16
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_define(plan, "GPU", device->is_gpu);
    CLG_DEFINE(plan, TILE);
    CLG_DEFINE(plan, ROWS);
    CLG_DEFINE(plan, STRIP);
    const clg_range tiles =
        CLG_RANGE(clg_pieces(height, TILE) * 32, clg_pieces(width, TILE) * ROWS);
    clg_launch(plan, "transpose", device->is_gpu ? tiles : CLG_RANGE(clg_pieces(height, STRIP)),
               device->is_gpu ? CLG_RANGE(32, ROWS) : CLG_RANGE(1), clg_buffer(plan, "matrix"),
               clg_buffer(plan, "transposed"), clg_integer("width", width),
               clg_integer("height", height));
}
