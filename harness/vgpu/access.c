#include "vgpu/access.h"

#include <string.h>

#include "vgpu/memory.h"
#include "vgpu/observer.h"
#include "vgpu/races.h"
#include "vgpu/tally.h"

#define INLINE static inline __attribute__((always_inline))

/* The lanes of a request that point into one object, inside it. */
typedef struct {
    Use use;
    Memory *memory; /* NULL for private memory. */
    LaneMask lanes;
    Lanes offsets; /* Within the object. */
} Target;

static const Object *object_at(const Machine *machine, guint64 pointer)
{
    const guint64 number = pointer >> POINTER_OFFSET_BITS;
    return &machine->launch.objects[number < machine->launch.object_count ? number : 0];
}

const char *access_string(const Machine *machine, guint64 pointer)
{
    const Object *object = object_at(machine, pointer);
    const guint64 offset = pointer - pointer_to_object(pointer >> POINTER_OFFSET_BITS);
    const bool is_text = object->space == SPACE_CONSTANT && offset < object->bytes;
    return is_text ? object->memory->data + offset : NULL;
}

INLINE void select_lane(Target *target, const Request *request, guint lane)
{
    target->use.item = request->is_async ? ITEM_ASYNC_COPY : request->warp->first_item + lane;
    target->use.offset = target->offsets.s64[lane];
}

/* A fault is zero where an access is inside and aligned. Returns whether any lane has one. */
FOR_ANY_PROCESSOR static bool find_offsets(Lanes *restrict offsets, Lanes *restrict faults,
                                           const Lanes *pointers, guint64 start, guint64 last,
                                           guint64 misalignment)
{
    guint64 any = 0;
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const guint64 offset = offsets->u64[lane] = pointers->u64[lane] - start;
        any |= faults->u64[lane] = (offset | (last - offset)) >> 63 | (offset & misalignment);
    }
    return any;
}

/* Takes the lanes that share the first one's object out of those left. */
static void find_target(Target *target, const Request *request, LaneMask *left, bool writes)
{
    const guint64 first = request->pointers->u64[__builtin_ctz(*left)];
    const Object *object = object_at(request->machine, first);
    const guint64 bytes = (guint64)request->size * request->count;
    target->use =
        (Use){request->machine, request->warp, request->instruction, object, 0, 0, writes};
    target->memory = object->space == SPACE_LOCAL ? &request->warp->group->local : object->memory;
    target->lanes = *left;
    Lanes faults;
    const bool has_fault = find_offsets(&target->offsets, &faults, request->pointers,
                                        pointer_to_object(first >> POINTER_OFFSET_BITS),
                                        object->bytes - bytes, request->alignment - 1);
    LaneMask elsewhere = 0;
    FOR_EACH_LANE (lane, has_fault ? *left & ~lanes_equal(&faults, 0, true) : 0) {
        select_lane(target, request, lane);
        const bool is_inside =
            bytes <= object->bytes && target->offsets.u64[lane] <= object->bytes - bytes;
        if ((request->pointers->u64[lane] ^ first) >> POINTER_OFFSET_BITS)
            elsewhere |= 1U << lane;
        else
            report_use(&target->use, is_inside ? FINDING_MISALIGNED : FINDING_OUT_OF_BOUNDS);
        target->lanes &= ~((LaneMask)!is_inside << lane);
        request->machine->work += WORK_OF_ACCESS;
    }
    *left = elsewhere;
    if (writes && object->is_input && target->lanes) {
        select_lane(target, request, __builtin_ctz(target->lanes));
        report_use(&target->use, FINDING_INPUT_WRITTEN);
    }
    if (writes && object->space == SPACE_CONSTANT)
        target->lanes = 0;
    if (writes && target->memory)
        target->memory->is_written = true;
    request->machine->work += target->memory ? 2 + __builtin_popcount(target->lanes) / 2 : 2;
    if (request->machine->tally && target->memory && target->lanes)
        tally_access(&target->use, &target->offsets, target->lanes, bytes);
    if (request->machine->observer && target->lanes)
        request->machine->observer->access(&target->use, &target->offsets, target->lanes, bytes);
    FOR_EACH_LANE (lane, target->memory && target->memory->period ? target->lanes : 0)
        target->offsets.u64[lane] %= target->memory->period;
}

static void add_unset(Cargo *value, guint lane, guint16 origin)
{
    value->origin = value->unset ? MAX(value->origin, origin) : origin;
    value->unset |= 1U << lane;
}

/* bits are those of the value that come from that cell. */
static void check_state(Target *target, guint64 at, guint lane, guint64 bits, Cargo *value)
{
    const guint16 state = memory_state(target->memory, at);
    if (state == STATE_SET)
        return;
    add_unset(value, lane, state == STATE_UNTOUCHED ? report_origin(&target->use) : state);
    value->unset_bits |= bits;
}

INLINE void move_from_memory(Lanes *to, guint lane, const char *from, guint size)
{
    guint64 bits = 0;
    memcpy(&bits, from, size);
    lanes_set(to, lane, bits, size > 4);
}

/* Inlined for the usual sizes, where its inner loop and its copies become single instructions. */
INLINE void read_cells(Target *target, const Request *request, guint64 start, Cargo *value,
                       guint size, guint shift)
{
    Memory *memory = target->memory;
    const Access *reads = memory->reads[0];
    const guint16 *states = memory->states;
    const guint32 horizon =
        races_horizon(request->warp->group, target->use.object->space == SPACE_LOCAL);
    FOR_EACH_LANE (lane, target->lanes) {
        const guint64 at = start + target->offsets.u64[lane];
        for (guint i = 0; i < MAX(size >> shift, 1); i++) {
            const guint64 cell = (at >> shift) + i;
            if (reads[cell].is_settled && reads[cell].tick >= horizon)
                continue;
            select_lane(target, request, lane);
            target->use.offset += start - target->use.object->offset;
            races_read(&target->use, memory, cell);
            if (states[cell] != STATE_SET)
                check_state(target, cell << shift, lane,
                            scalar_mask(8 << shift) << (8 * i << shift), value);
        }
        move_from_memory(value->bits, lane, memory->data + at, size);
    }
}

static void read_component(Target *target, const Request *request, guint64 start, Cargo *value)
{
    const Memory *memory = target->memory;
    if (!memory) {
        private_read(&target->use, &target->offsets, start, target->lanes, request->size, value);
    } else if (memory->states && request->size == 4 && memory->shift == 2) {
        read_cells(target, request, start, value, 4, 2);
    } else if (memory->states) {
        read_cells(target, request, start, value, request->size, memory->shift);
    } else if (memory->content == CONTENT_DATA && request->size == 4) {
        FOR_EACH_LANE (lane, target->lanes)
            move_from_memory(value->bits, lane, memory->data + start + target->offsets.u64[lane],
                             4);
    } else {
        FOR_EACH_LANE (lane, target->lanes) {
            const guint64 at = start + target->offsets.u64[lane];
            check_state(target, at, lane, G_MAXUINT64, value);
            move_from_memory(value->bits, lane, memory->data + at, request->size);
        }
    }
}

void access_read(const Request *request, Cargo *values)
{
    LaneMask missed = request->lanes;
    for (LaneMask left = request->lanes; left;) {
        Target target;
        find_target(&target, request, &left, false);
        missed &= ~target.lanes;
        for (guint i = 0; target.lanes && i < request->count; i++)
            read_component(&target, request, target.use.object->offset + i * request->size,
                           &values[i]);
    }
    for (guint i = 0; missed && i < request->count; i++)
        lanes_blend(values[i].bits, &request->warp->registers[0], missed, request->size > 4);
}

INLINE void write_cells(Target *target, guint64 at, guint64 bits, guint16 state, guint size,
                        guint shift)
{
    Memory *memory = target->memory;
    const bool changes = memcmp(memory->data + at, &bits, size) != 0;
    for (guint i = 0; memory->states && i < MAX(size >> shift, 1); i++) {
        races_write(&target->use, memory, (at >> shift) + i, changes);
        memory->states[(at >> shift) + i] = state;
    }
    memcpy(memory->data + at, &bits, size);
}

static void write_component(Target *target, const Request *request, guint64 start,
                            const Cargo *value)
{
    const bool is_usual = request->size == 4 && target->memory->shift == 2;
    FOR_EACH_LANE (lane, target->lanes) {
        const guint64 at = start + target->offsets.u64[lane];
        const guint16 state = value->unset >> lane & 1 ? value->origin : STATE_SET;
        select_lane(target, request, lane);
        target->use.offset += start - target->use.object->offset;
        if (is_usual)
            write_cells(target, at, value->bits->u32[lane], state, 4, 2);
        else
            write_cells(target, at, lanes_get(value->bits, lane, request->size > 4), state,
                        request->size, target->memory->shift);
    }
}

void access_write(const Request *request, const Cargo *values)
{
    for (LaneMask left = request->lanes; left;) {
        Target target;
        find_target(&target, request, &left, true);
        if (request->instruction->is_volatile && target.use.object->space == SPACE_GLOBAL) {
            races_release(request->machine, request->warp->group);
            request->machine->launch.changes++;
        }
        for (guint i = 0; target.lanes && i < request->count; i++) {
            const guint64 start = target.use.object->offset + i * request->size;
            if (target.memory)
                write_component(&target, request, start, &values[i]);
            else
                private_write(request->warp, &target.offsets, start, target.lanes, request->size,
                              &values[i]);
        }
    }
}

static Cargo cargo_from(const Warp *warp, Register place)
{
    return (Cargo){&warp->registers[place], warp->unset[place], warp->origins[place], G_MAXUINT64};
}

/* One that adds or ors nothing, or whose comparison fails, only reads. */
static void update_lane(Target *target, const Request *request, guint lane, Cargo *old)
{
    const Instruction *atomic = request->instruction;
    Warp *warp = request->warp;
    Memory *memory = target->memory;
    const guint64 at = target->use.object->offset + target->offsets.u64[lane];
    select_lane(target, request, lane);
    check_state(target, at, lane, G_MAXUINT64, old);
    move_from_memory(old->bits, lane, memory->data + at, request->size);
    const guint64 before = lanes_get(old->bits, lane, atomic->is_wide);
    const guint64 b = lanes_get(&warp->registers[atomic->b], lane, atomic->is_wide);
    const guint64 c = lanes_get(&warp->registers[atomic->c], lane, atomic->is_wide);
    const ScalarFunction *function = &atomic->function;
    const guint64 after = function->apply(function, before, b, c);
    const bool replaces = atomic->is_exchange;
    const bool only_reads = after == before && atomic->is_used && !replaces;
    guint16 state = old->unset >> lane & 1 && !replaces ? old->origin : STATE_SET;
    if (warp->unset[atomic->b] >> lane & 1)
        state = MAX(state, warp->origins[atomic->b]);
    target->use.writes = !only_reads;
    if (only_reads && memory->states)
        races_read(&target->use, memory, at >> memory->shift);
    else
        write_cells(target, at, after, state, request->size, memory->shift);
    request->machine->launch.changes += after != before;
}

static void run_atomic(const Request *request)
{
    Warp *warp = request->warp;
    const Register result = request->instruction->result;
    Cargo old = {.bits = &warp->registers[result]};
    lanes_blend(old.bits, &warp->registers[0], request->lanes, request->instruction->is_wide);
    for (LaneMask left = request->lanes; left;) {
        Target target;
        find_target(&target, request, &left, true);
        if (target.use.object->space == SPACE_GLOBAL)
            races_release(request->machine, warp->group);
        for (guint turn = 0; target.memory && turn < WARP_LANES; turn++)
            if (target.lanes >> (turn ^ request->machine->order) & 1)
                update_lane(&target, request, turn ^ request->machine->order, &old);
        request->machine->work += 4 * __builtin_popcount(target.lanes);
    }
    warp_mark(warp, result, request->lanes, old.unset, old.origin);
}

/* Leaves out the lanes whose pointer is unset, unless it is only unknown. */
static Request request_through(Machine *machine, Warp *warp, const Instruction *instruction,
                               Register pointer, LaneMask lanes)
{
    const LaneMask unset = warp->unset[pointer] & lanes;
    if (unset)
        report_unset_use(machine, warp, instruction, pointer, unset, DETAIL_REACHES_ADDRESS);
    return (Request){.machine = machine,
                     .warp = warp,
                     .instruction = instruction,
                     .pointers = &warp->registers[pointer],
                     .lanes = warp->origins[pointer] == ORIGIN_UNKNOWN ? lanes : lanes & ~unset,
                     .size = instruction->size,
                     .count = instruction->count,
                     .alignment = instruction->alignment};
}

static void advance(Request *request, Lanes *pointers, guint64 bytes)
{
    for (int lane = 0; lane < WARP_LANES; lane++)
        pointers->u64[lane] = request->pointers->u64[lane] + bytes;
    request->pointers = pointers;
}

/* In pieces as small as any that the program uses, so that padding spoils no member. */
static void run_block(Request to)
{
    const Instruction *block = to.instruction;
    const guint *smallest = to.machine->launch.kernel->program->smallest_access;
    to.size = MIN(MIN(smallest[SPACE_PRIVATE], smallest[SPACE_LOCAL]), smallest[SPACE_GLOBAL]);
    to.size = MIN(to.size, block->bytes & -block->bytes);
    to.count = to.alignment = 1;
    Request from = to;
    if (block->opcode == DO_COPY)
        from.pointers = request_through(to.machine, to.warp, block, block->b, to.lanes).pointers;
    Lanes bits, to_pointers, from_pointers;
    for (int lane = 0; lane < WARP_LANES; lane++)
        bits.u32[lane] = to.warp->registers[block->b].u32[lane] * 0x01010101U;
    for (guint64 done = 0; done < block->bytes && to.machine->work <= to.machine->work_limit;
         done += to.size) {
        Cargo value = {&bits, block->opcode == DO_FORGET ? to.lanes : 0, STATE_UNTOUCHED, 0};
        if (block->opcode == DO_COPY)
            access_read(&from, &value);
        access_write(&to, &value);
        advance(&to, &to_pointers, to.size);
        advance(&from, &from_pointers, to.size);
    }
}

void access_run(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const Request request = request_through(machine, warp, instruction, instruction->a, lanes);
    Cargo values[CODE_MAX_COMPONENTS];
    switch (instruction->opcode) {
    case DO_LOAD:
        for (guint i = 0; i < request.count; i++)
            values[i] = (Cargo){.bits = &warp->registers[instruction->result + i]};
        access_read(&request, values);
        for (guint i = 0; i < request.count; i++)
            warp_mark_bits(warp, instruction->result + i, lanes, values[i].unset,
                           values[i].unset_bits, values[i].origin);
        break;
    case DO_STORE:
        for (guint i = 0; i < request.count; i++)
            values[i] = cargo_from(warp, kernel_list(machine->launch.kernel, instruction)[i]);
        access_write(&request, values);
        break;
    case DO_ATOMIC:
        run_atomic(&request);
        break;
    default:
        run_block(request);
    }
}
