#include "vgpu/words.h"

#include "vgpu/private.h"
#include "vgpu/races.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    /* Three offsets below this cannot overflow when they are added. */
    OFFSET_BITS = 30,
    WORD = sizeof(guint32),
};

typedef guint32 LooseWord __attribute__((aligned(1)));

/* An access whose lanes are all inside the object. */
typedef struct {
    Machine *machine;
    Warp *warp;
    const Instruction *access;
    const Object *object;
    Memory *memory;
    const guint32 *offsets;
    LaneMask lanes;
} Words;

/* Each gives the lanes' offsets in the object, and is not zero if any is outside or misaligned. */
INLINE guint32 offsets_from_indices(guint32 *restrict offsets, const Warp *warp,
                                    const SimpleAddress *address, guint32 start, guint32 last,
                                    guint32 misalignment, LaneMask lanes)
{
    const guint32 *first = warp->registers[address->indices[0]].u32;
    const guint32 *second = warp->registers[address->indices[1]].u32;
    const guint32 first_scale = address->scales[0], second_scale = address->scales[1];
    const guint32 first_excess = ~0U << (OFFSET_BITS - g_bit_storage(first_scale - !!first_scale));
    const guint32 second_excess = ~0U
                                  << (OFFSET_BITS - g_bit_storage(second_scale - !!second_scale));
    guint32 faults = 0;
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const guint32 offset = offsets[lane] =
            start + first[lane] * first_scale + second[lane] * second_scale;
        const guint32 fault = (first[lane] & first_excess) | (second[lane] & second_excess) |
                              (offset & misalignment) | (offset > last);
        faults |= lanes & lane_bits[lane] ? fault : 0;
    }
    return faults;
}

INLINE guint32 offsets_from_pointers(guint32 *restrict offsets, const Lanes *pointers,
                                     guint64 start, guint32 last, guint32 misalignment,
                                     LaneMask lanes)
{
    guint32 faults = 0;
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const guint64 whole = pointers->u64[lane] - start;
        const guint32 offset = offsets[lane] = whole;
        const guint32 fault = (guint32)(whole >> 32) | (offset & misalignment) | (offset > last);
        faults |= lanes & lane_bits[lane] ? fault : 0;
    }
    return faults;
}

static inline bool is_fixed(const SimpleAddress *address)
{
    return address->base && !address->indices[0];
}

/* The object, if all the lanes are inside it. A fixed place in private memory, which is where
 * CUDA's vectors are, gets only the first offset. */
INLINE const Object *find_offsets(guint32 *offsets, const Machine *machine, const Warp *warp,
                                  const Instruction *access, LaneMask lanes)
{
    const SimpleAddress *address = &access->address;
    const LaneMask unset = address->base
                               ? warp->unset[address->indices[0]] | warp->unset[address->indices[1]]
                               : warp->unset[access->a];
    const guint64 pointer = address->base ? warp->registers[address->base].u64[0] + address->offset
                                          : warp->registers[access->a].u64[__builtin_ctz(lanes)];
    const guint64 number = pointer >> POINTER_OFFSET_BITS, start = pointer_to_object(number);
    if (unset & lanes || number >= machine->launch.object_count)
        return NULL;
    const Object *object = &machine->launch.objects[number];
    const guint64 last = object->bytes - access->count * WORD;
    const guint32 misalignment = MAX(access->alignment, WORD) - 1;
    if ((last | (pointer - start)) >> OFFSET_BITS)
        return NULL;
    if (object->space == SPACE_PRIVATE && is_fixed(address)) {
        *offsets = pointer - start;
        return *offsets <= last && !(*offsets & misalignment) ? object : NULL;
    }
    return (address->base ? offsets_from_indices(offsets, warp, address, pointer - start, last,
                                                 misalignment, lanes)
                          : offsets_from_pointers(offsets, &warp->registers[access->a], start, last,
                                                  misalignment, lanes))
               ? NULL
               : object;
}

/* Accesses before this tick can race with nothing. */
INLINE guint32 past_tick(Words words)
{
    return words.object->space == SPACE_LOCAL ? words.warp->group->barrier_tick[true]
                                              : words.machine->launch.first_tick;
}

/* Adding to the whole is much quicker than setting fields, since no field overflows. */
#define FIELDS(...) ((Access){__VA_ARGS__}).whole

INLINE guint64 first_lanes_record(Words words)
{
    return words.machine->clock * FIELDS(.tick = 1) +
           machine_pc(words.machine, words.access) * FIELDS(.pc = 1) +
           words.warp->first_item * FIELDS(.item = 1);
}

/* Whether the latest access to a cell, and any before it, is past or is this work-item's own. */
INLINE bool is_harmless(Access old, Access now, guint32 past)
{
    const guint64 compared = FIELDS(.tick = G_MAXINT32, .item = 2047, .has_second = true);
    return old.tick < past || !((old.whole ^ now.whole) & compared);
}

/* For all that the inlined cases leave. */
INLINE void check_in_full(Words words, guint lane, guint64 cell, bool writes, bool changes)
{
    const Use use = {words.machine,
                     words.warp,
                     words.access,
                     words.object,
                     .item = words.warp->first_item + lane,
                     .offset = cell * WORD - words.object->offset,
                     .writes = writes};
    if (writes)
        races_write(&use, words.memory, cell, changes);
    else
        races_read(&use, words.memory, cell);
}

INLINE bool is_set(const Memory *memory, guint64 cell)
{
    const guint16 state = memory->states[cell];
    return G_LIKELY(state == STATE_SET) ||
           (state == STATE_UNTOUCHED &&
            (memory->content == CONTENT_DATA || memory_state(memory, cell * WORD) == STATE_SET));
}

/* Does as races_read would for the first reader of a cell, and for a second one at the same tick.
 * Returns false on meeting a word that is unset; the reads recorded by then do no harm. */
INLINE bool check_reads(Words words, guint64 start)
{
    const Memory *memory = words.memory;
    Access *const reads = memory->reads[0] + start / WORD;
    const Access *const writes = memory->writes[0] + start / WORD;
    const guint32 settled = FIELDS(.is_settled = true) +
                            races_horizon(words.warp->group, words.object->space == SPACE_LOCAL);
    const guint32 past = past_tick(words);
    const guint64 first = first_lanes_record(words);
    FOR_EACH_LANE (lane, words.lanes) {
        const guint32 index = words.offsets[lane] / WORD;
        if (reads[index].stamp >= settled)
            continue;
        const guint64 cell = start / WORD + index;
        if (!is_set(memory, cell))
            return false;
        const Access now = {.whole = first + lane * FIELDS(.item = 1)};
        const Access write = writes[index], latest = reads[index];
        if (is_harmless(write, now, past) && is_harmless(latest, now, past)) {
            reads[index] = now;
        } else if (write.tick < past && latest.stamp == now.stamp && !latest.has_second &&
                   !latest.is_atomic) {
            memory->reads[1][cell] = latest;
            reads[index].whole = now.whole + FIELDS(.is_settled = true, .has_second = true);
        } else {
            check_in_full(words, lane, cell, false, false);
        }
    }
    return true;
}

INLINE bool are_set(Words words, guint64 start)
{
    FOR_EACH_LANE (lane, words.lanes)
        if (!is_set(words.memory, (start + words.offsets[lane]) / WORD))
            return false;
    return true;
}

INLINE void gather(guint32 *to, const char *data, const guint32 *offsets, LaneMask lanes)
{
    if (lanes == ~0U) {
#pragma GCC unroll 32
        for (int lane = 0; lane < WARP_LANES; lane++)
            to[lane] = *(const LooseWord *)(data + offsets[lane]);
        return;
    }
    FOR_EACH_LANE (lane, lanes)
        to[lane] = *(const LooseWord *)(data + offsets[lane]);
}

INLINE bool load(Words words)
{
    const Memory *memory = words.memory;
    if (!memory->states && memory->content != CONTENT_DATA)
        return false;
    for (guint i = 0; i < words.access->count; i++) {
        const guint64 start = words.object->offset + i * WORD;
        const Register result = words.access->result + i;
        if (memory->states &&
            !(words.object->is_unwritten ? are_set(words, start) : check_reads(words, start)))
            return false;
        gather(words.warp->registers[result].u32, memory->data + start, words.offsets, words.lanes);
        words.warp->unset[result] &= ~words.lanes;
    }
    return true;
}

INLINE void store_checked(Words words, guint64 start, const guint32 *values)
{
    Access *const writes = words.memory->writes[0], *const reads = words.memory->reads[0];
    guint16 *const states = words.memory->states;
    LooseWord *const data = (LooseWord *)words.memory->data;
    const guint32 past = past_tick(words);
    const guint64 first = first_lanes_record(words);
    FOR_EACH_LANE (lane, words.lanes) {
        const guint64 cell = (start + words.offsets[lane]) / WORD;
        const Access now = {.whole = first + lane * FIELDS(.item = 1)};
        if (G_LIKELY(is_harmless(writes[cell], now, past) && is_harmless(reads[cell], now, past)))
            writes[cell] = now;
        else
            check_in_full(words, lane, cell, true, data[cell] != values[lane]);
        states[cell] = STATE_SET;
        data[cell] = values[lane];
    }
}

INLINE bool store(Words words)
{
    const Register *stored = kernel_list(words.machine->launch.kernel, words.access);
    for (guint i = 0; i < words.access->count; i++)
        if (words.warp->unset[stored[i]] & words.lanes)
            return false;
    if (words.object->is_input || words.object->space == SPACE_CONSTANT)
        return false;
    words.memory->is_written = true;
    for (guint i = 0; i < words.access->count; i++) {
        const guint64 start = words.object->offset + i * WORD;
        const guint32 *values = words.warp->registers[stored[i]].u32;
        char *const data = words.memory->data + start;
        if (words.memory->states)
            store_checked(words, start, values);
        else
            FOR_EACH_LANE (lane, words.lanes)
                *(LooseWord *)(data + words.offsets[lane]) = values[lane];
    }
    return true;
}

/* The lanes of a private array's access nearly always use the same element. */
INLINE bool move_private(Machine *machine, Warp *warp, const Instruction *access,
                         const Object *object, const guint32 *offsets, LaneMask lanes)
{
    guint32 offset = *offsets, differences = 0;
    if (!is_fixed(&access->address)) {
        offset = offsets[__builtin_ctz(lanes)];
        for (int lane = 0; lane < WARP_LANES; lane++)
            differences |= lanes & lane_bits[lane] ? offsets[lane] ^ offset : 0;
    }
    if (differences || !private_move_words(warp, object->offset + offset, access,
                                           kernel_list(machine->launch.kernel, access), lanes))
        return false;
    machine->work += 2;
    return true;
}

FOR_ANY_PROCESSOR bool words_move(Machine *machine, Warp *warp, const Instruction *access,
                                  LaneMask lanes)
{
    Lanes offsets;
    const Object *object =
        machine->observer ? NULL : find_offsets(offsets.u32, machine, warp, access, lanes);
    if (!object)
        return false;
    if (object->space == SPACE_PRIVATE)
        return move_private(machine, warp, access, object, offsets.u32, lanes);
    Memory *memory = object->space == SPACE_LOCAL ? &warp->group->local : object->memory;
    /* An asynchronous copy can stay unordered across a barrier. */
    if (machine->tally || memory->period ||
        (memory->states && (memory->shift != 2 || warp->group->has_copied)))
        return false;
    const Words words = {machine, warp, access, object, memory, offsets.u32, lanes};
    if (!(access->opcode == DO_LOAD ? load(words) : store(words)))
        return false;
    machine->work += 2 + __builtin_popcount(lanes) / 2;
    return true;
}
