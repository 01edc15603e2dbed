#include "clgrade_plan.h"

enum {
    CPU_SPAN = 4096
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t width = shape->size[0], height = shape->size[1], n = width * height;
    const uint64_t span = device->is_gpu ? 4 : CPU_SPAN;
    const clg_argument a = clg_buffer(plan, "a"), b = clg_buffer(plan, "b"),
                       c = clg_buffer(plan, "c");
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "SPAN", span);
    if (shape->variant == 0)
        clg_launch(plan, "aplusb_matrix_good", CLG_RANGE(clg_pieces(n, span)),
                   CLG_RANGE(device->is_gpu ? device->max_group_size : 1), a, b, c,
                   clg_integer("n", n));
    else
        clg_launch(plan, "aplusb_matrix_bad", CLG_RANGE(n), CLG_RANGE(256), a, b, c,
                   clg_integer("width", width), clg_integer("height", height));
}
