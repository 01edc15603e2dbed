#include "clgrade_plan.h"

enum {
    DIGITS = 256,
    MAX_ITEM_KEYS = 38,
    OTHER_LOCAL_ROWS = 10, /* Of a word for each digit: what a group keeps beside its tile. */
    BAND = 32
};

void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    /* The larger the tile, the longer the runs in which it is written. */
    const uint64_t room = device->local_bytes / (4 * DIGITS) - OTHER_LOCAL_ROWS;
    const uint64_t item_keys = room < MAX_ITEM_KEYS ? room : MAX_ITEM_KEYS;
    const uint64_t tile = DIGITS * item_keys;
    const uint64_t keys_each =
        device->is_gpu ? tile : clg_pieces(clg_pieces(n, device->compute_units), tile) * tile;
    const uint64_t groups = clg_pieces(n, keys_each), bands = clg_pieces(groups, BAND);
    const clg_argument counts = clg_scratch(plan, 4 * DIGITS * groups);
    const clg_argument band_counts = clg_scratch(plan, 4 * DIGITS * bands);
    const clg_argument totals = clg_scratch(plan, 4 * DIGITS * clg_pieces(bands, BAND));
    const clg_argument sides[] = {clg_scratch(plan, 4 * n), clg_buffer(plan, "sorted")};
    const clg_argument size = clg_integer("n", n), span = clg_integer("span", keys_each);
    const clg_range local = CLG_RANGE(device->is_gpu ? DIGITS : 1),
                    global = CLG_RANGE(groups * local.size[0]);
    clg_define(plan, "GPU", device->is_gpu);
    clg_define(plan, "ITEM_KEYS", item_keys);
    CLG_DEFINE(plan, BAND);

    clg_argument from = clg_buffer(plan, "keys");
    for (int pass = 0; pass < 4; pass++) {
        const clg_argument to = sides[pass % 2], shift = clg_integer("shift", 8 * pass);
        clg_launch(plan, "count_digits", global, local, from, counts, size, span, shift);
        if (device->is_gpu) {
            clg_launch(plan, "scan_counts", CLG_RANGE(bands * DIGITS), local, counts, band_counts,
                       clg_integer("groups", groups));
            clg_launch(plan, "scan_counts", CLG_RANGE(clg_pieces(bands, BAND) * DIGITS), local,
                       band_counts, totals, clg_integer("groups", bands));
            clg_launch(plan, "move_keys", global, local, from, to, counts, band_counts, totals,
                       size, shift);
        } else {
            clg_launch(plan, "move_keys", global, local, from, to, counts, size, span, shift);
        }
        from = to;
    }
}
