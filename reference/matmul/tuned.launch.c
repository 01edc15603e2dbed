#include "clgrade_plan.h"

enum {
    TILE = 128,
    DEPTH = 8,
    ITEM_ROWS = 16,
    GROUP = TILE * TILE / ITEM_ROWS / 8,
    STRIP = 48,
    CPU_DEPTH = 512
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t m = shape->size[0], n = shape->size[1], k = shape->size[2];
    const clg_argument a = clg_buffer(plan, "a"), b = clg_buffer(plan, "b"),
                       c = clg_buffer(plan, "c");
    const clg_argument rows = clg_integer("m", m), columns = clg_integer("n", n),
                       depth = clg_integer("k", k);
    clg_define(plan, "GPU", device->is_gpu);
    CLG_DEFINE(plan, TILE);
    CLG_DEFINE(plan, DEPTH);
    CLG_DEFINE(plan, ITEM_ROWS);
    CLG_DEFINE(plan, GROUP);
    CLG_DEFINE(plan, STRIP);
    CLG_DEFINE(plan, CPU_DEPTH);
    if (device->is_gpu) {
        const bool whole = m % TILE == 0 && n % TILE == 0 && k % DEPTH == 0;
        clg_launch(plan, whole ? "matmul_whole_tiles" : "matmul_any_shape",
                   CLG_RANGE(clg_pieces(n, TILE) * GROUP, clg_pieces(m, TILE)), CLG_RANGE(GROUP, 1),
                   a, b, c, rows, columns, depth);
        return;
    }
    const clg_argument panels = clg_scratch(plan, clg_pieces(n, 16) * k * 64);
    clg_launch(plan, "pack", CLG_RANGE(clg_pieces(n, 16)), CLG_RANGE(1), b, panels, columns, depth);
    clg_launch(plan, "matmul", CLG_RANGE(clg_pieces(m, STRIP)), CLG_RANGE(1), a, panels, c, rows,
               columns, depth);
}
