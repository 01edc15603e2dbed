#include "clgrade_plan.h"

enum {
    GROUP_X = 8,
    GROUP_Y = 16
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t width = shape->size[0], height = shape->size[1];
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "BURST", device->is_gpu ? 16 : 8);
    const clg_range blocks = CLG_RANGE(clg_pieces(width, 16), clg_pieces(height, 2));
    clg_launch(plan, "mandelbrot", device->is_gpu ? CLG_RANGE(width, height) : blocks,
               device->is_gpu ? CLG_RANGE(GROUP_X, GROUP_Y) : CLG_RANGE(1, 1),
               clg_buffer(plan, "xs"), clg_buffer(plan, "ys"), clg_buffer(plan, "counts"),
               clg_integer("width", width), clg_integer("height", height),
               clg_integer("iterations", shape->size[2]));
}
