#include "clgrade_plan.h"

enum {
    GPU_SPAN = 32768,
    CPU_SPAN = 262144,
    STREAMS = 4
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    const uint64_t largest_group = device->max_group_size >= 1024 ? 1024 : 256;
    const uint64_t span = device->is_gpu ? GPU_SPAN : CPU_SPAN,
                   group = device->is_gpu ? largest_group : 1;
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "SPAN", span);
    clg_define(plan, "GROUP", group);
    CLG_DEFINE(plan, STREAMS);
    const uint64_t spans = clg_pieces(n, span);
    const clg_argument partials = clg_scratch(plan, 4 * spans);
    clg_launch(plan, "sum_spans", CLG_RANGE(spans * group), CLG_RANGE(group),
               clg_buffer(plan, "values"), partials, clg_integer("n", n));
    clg_launch(plan, "sum_partials", CLG_RANGE(group), CLG_RANGE(group), partials,
               clg_buffer(plan, "total"), clg_integer("n", spans));
}
