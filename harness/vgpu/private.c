#include "vgpu/private.h"

/* Takes out the lanes that use the same place as the first, which nearly always are all. */
static LaneMask take_alike(const Lanes *offsets, LaneMask *left, guint64 *offset)
{
    *offset = offsets->u64[__builtin_ctz(*left)];
    const LaneMask alike = *left & lanes_equal(offsets, *offset, true);
    *left &= ~alike;
    return alike;
}

static bool is_one_word(guint64 at, guint size)
{
    return size == sizeof(guint32) && at % sizeof(guint32) == 0;
}

static guint8 *byte_at(const Warp *warp, guint64 at, guint lane)
{
    return (guint8 *)&warp->words[at / sizeof(guint32)][lane] + at % sizeof(guint32);
}

static void add_unset(const Use *use, guint64 at, LaneMask unset, Cargo *value)
{
    guint16 origin = use->warp->word_origins[at / sizeof(guint32)];
    if (origin == STATE_UNTOUCHED) {
        Use own = *use;
        own.offset = at - use->object->offset;
        FOR_EACH_LANE (lane, unset) {
            own.item = use->warp->first_item + lane;
            origin = report_origin(&own);
        }
    }
    value->origin = value->unset ? MAX(value->origin, origin) : origin;
    value->unset |= unset;
}

void private_read(const Use *use, const Lanes *offsets, guint64 start, LaneMask lanes, guint size,
                  Cargo *value)
{
    const Warp *warp = use->warp;
    for (guint64 at = 0; lanes;) {
        const LaneMask alike = take_alike(offsets, &lanes, &at);
        at += start;
        for (guint i = 0; i < size; i++) {
            const LaneMask unset = alike & ~warp->set_bytes[at + i];
            if (unset & ~value->unset)
                add_unset(use, at + i, unset, value);
            value->unset_bits |= unset ? 0xffULL << 8 * i : 0;
        }
        if (is_one_word(at, size)) {
            lanes_blend(value->bits, (const Lanes *)warp->words[at / size], alike, false);
            continue;
        }
        FOR_EACH_LANE (lane, alike) {
            guint64 bits = 0;
            for (guint i = 0; i < size; i++)
                bits |= (guint64)*byte_at(warp, at + i, lane) << 8 * i;
            lanes_set(value->bits, lane, bits, size > 4);
        }
    }
}

void private_write(Warp *warp, const Lanes *offsets, guint64 start, LaneMask lanes, guint size,
                   const Cargo *value)
{
    for (guint64 at = 0; lanes;) {
        const LaneMask alike = take_alike(offsets, &lanes, &at);
        at += start;
        for (guint i = 0; i < size; i++) {
            warp->set_bytes[at + i] = (warp->set_bytes[at + i] | alike) & ~(alike & value->unset);
            if (alike & value->unset)
                warp->word_origins[(at + i) / sizeof(guint32)] = value->origin;
        }
        if (is_one_word(at, size)) {
            lanes_blend((Lanes *)warp->words[at / size], value->bits, alike, false);
            continue;
        }
        FOR_EACH_LANE (lane, alike)
            for (guint i = 0; i < size; i++)
                *byte_at(warp, at + i, lane) = lanes_get(value->bits, lane, size > 4) >> 8 * i;
    }
}

bool private_move_words(Warp *warp, guint64 at, const Instruction *access, const Register *stored,
                        LaneMask lanes)
{
    const bool stores = access->opcode == DO_STORE;
    LaneMask *const set_bytes = &warp->set_bytes[at], unset = 0;
    for (guint i = 0; i < access->count * (stores ? 1 : sizeof(guint32)); i++)
        unset |= stores ? warp->unset[stored[i]] : ~set_bytes[i];
    if (unset & lanes)
        return false;
    const LaneMask moved = lanes == warp->alive ? ~0U : lanes;
    for (guint i = 0; i < access->count; i++) {
        Lanes *word = (Lanes *)warp->words[at / sizeof(guint32) + i];
        if (stores) {
            lanes_blend(word, &warp->registers[stored[i]], moved, false);
        } else {
            lanes_blend(&warp->registers[access->result + i], word, moved, false);
            warp->unset[access->result + i] &= ~lanes;
        }
    }
    for (guint i = 0; stores && i < access->count * sizeof(guint32); i++)
        set_bytes[i] |= lanes;
    return true;
}
