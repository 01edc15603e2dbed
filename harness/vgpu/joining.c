#include "vgpu/joining.h"

enum {
    WIDE_BYTES = 16,
};

Joining joining_note(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes)
{
    const Instruction *access = use->instruction;
    if (!use->machine->launch.kernel->program->is_cuda || use->object->space != SPACE_LOCAL ||
        !lanes || bytes != sizeof(guint32) || access->opcode == DO_ATOMIC || access->is_volatile)
        return (Joining){0};
    const guint64 within = offsets->u64[__builtin_ctz(lanes)] % WIDE_BYTES;
    guint64 key = (guint64)use->warp->group->last_barrier_tick << 32 | lanes;
    key = (key * 31 + use->object->offset) * 2 + use->writes;
    FOR_EACH_LANE (lane, lanes) {
        if (offsets->u64[lane] % WIDE_BYTES != within)
            return (Joining){0};
        key = key * 0x100000001B3 + offsets->u64[lane] / WIDE_BYTES;
    }
    Warp *warp = use->warp;
    const guint word = 1U << within / sizeof(guint32);
    for (WideAccess *wide = warp->recent; wide < warp->recent + RECENT_WIDE_ACCESSES; wide++)
        if (wide->words && wide->key == key) {
            const bool is_new_word = !(wide->words & word);
            wide->words |= word;
            return (Joining){wide, true, is_new_word};
        }
    WideAccess *fresh = &warp->recent[warp->wide_count++ % RECENT_WIDE_ACCESSES];
    *fresh = (WideAccess){.key = key, .words = word};
    return (Joining){.wide = fresh};
}
