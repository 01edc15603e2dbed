#include "vgpu/collective.h"

#include <string.h>

#include "vgpu/access.h"
#include "vgpu/matrix.h"
#include "vgpu/report.h"

typedef struct {
    Machine *machine;
    const Instruction *instruction;
    Warp *warps;
    const LaneMask *lanes;
    guint count;
    Warp *first; /* It speaks for all, where all must pass the same arguments. */
    guint first_lane;
} Meeting;

static guint64 shared_argument(const Meeting *meeting, Register place, bool is_wide)
{
    return lanes_get(&meeting->first->registers[place], meeting->first_lane, is_wide);
}

static void pass_barrier(const Meeting *meeting, guint flags)
{
    Group *group = meeting->first->group;
    const guint32 now = machine_tick(meeting->machine, group);
    const bool is_for_group = meeting->instruction->scope == SCOPE_GROUP;
    guint32 *ticks = is_for_group ? group->barrier_tick : meeting->first->barrier_tick;
    if (flags & FENCE_LOCAL)
        ticks[true] = now;
    if (flags & FENCE_GLOBAL)
        ticks[false] = group->fenced_tick = now;
    if (is_for_group) {
        /* A fence of its own before a barrier does as well as the barrier's. */
        ticks[true] = MAX(ticks[true], group->local_signals.fenced);
        ticks[false] = MAX(ticks[false], group->fenced_tick);
        group->last_barrier_tick = now;
        group->last_barrier_pc = machine_pc(meeting->machine, meeting->instruction);
    }
}

static void give(const Meeting *meeting, Warp *warp, guint lane, guint64 value, guint16 origin)
{
    const Instruction *instruction = meeting->instruction;
    lanes_set(&warp->registers[instruction->result], lane, value, instruction->is_wide);
    warp_mark(warp, instruction->result, 1U << lane, origin ? ~0U : 0, origin);
}

static guint16 origin_in(const Warp *warp, Register place, guint lane)
{
    return warp->unset[place] >> lane & 1 ? warp->origins[place] : 0;
}

static void combine(const Meeting *meeting)
{
    const Instruction *instruction = meeting->instruction;
    guint64 total = shared_argument(meeting, instruction->b, instruction->is_wide);
    guint16 origin = 0;
    for (guint w = 0; w < meeting->count; w++) {
        Warp *warp = &meeting->warps[w];
        FOR_EACH_LANE (lane, meeting->lanes[w]) {
            if (instruction->operation == TOGETHER_EXCLUSIVE_SCAN)
                give(meeting, warp, lane, total, origin);
            total = instruction->function.apply(
                &instruction->function, total,
                lanes_get(&warp->registers[instruction->a], lane, instruction->is_wide), 0);
            origin = MAX(origin, origin_in(warp, instruction->a, lane));
            if (instruction->operation == TOGETHER_INCLUSIVE_SCAN)
                give(meeting, warp, lane, total, origin);
        }
    }
    for (guint w = 0; instruction->operation == TOGETHER_REDUCE && w < meeting->count; w++)
        FOR_EACH_LANE (lane, meeting->lanes[w])
            give(meeting, &meeting->warps[w], lane, total, origin);
}

/* A member that is not there gives an unset value. */
static void shuffle_lane(const Meeting *meeting, Warp *warp, guint lane)
{
    const Instruction *instruction = meeting->instruction;
    const guint64 member = warp->registers[instruction->b].u64[lane];
    const guint64 w = member / WARP_LANES, from = member % WARP_LANES;
    if (w < meeting->count && meeting->lanes[w] >> from & 1)
        give(meeting, warp, lane,
             lanes_get(&meeting->warps[w].registers[instruction->a], from, instruction->is_wide),
             MAX(origin_in(&meeting->warps[w], instruction->a, from),
                 origin_in(warp, instruction->b, lane)));
    else
        give(meeting, warp, lane, 0,
             origin_in(warp, instruction->b, lane)
                 ?: report_origin(&(Use){meeting->machine, warp, instruction,
                                         .item = warp->first_item + lane}));
}

/* The usual case, in which every value is there and set. Returns false for any other. */
static bool shuffle_full_warp(const Meeting *meeting)
{
    const Instruction *shuffle = meeting->instruction;
    Warp *warp = meeting->first;
    const Lanes *values = &warp->registers[shuffle->a], *members = &warp->registers[shuffle->b];
    guint64 all_members = 0;
    for (guint lane = 0; lane < WARP_LANES; lane++)
        all_members |= members->u64[lane];
    if (shuffle->scope == SCOPE_GROUP || shuffle->is_wide || all_members >= WARP_LANES ||
        (~*meeting->lanes | warp->unset[shuffle->a] | warp->unset[shuffle->b]))
        return false;
    for (guint lane = 0; lane < WARP_LANES; lane++)
        warp->registers[shuffle->result].u32[lane] = values->u32[members->u64[lane]];
    warp->unset[shuffle->result] = 0;
    return true;
}

static Request request_for(const Meeting *meeting, const Lanes *pointers, LaneMask lanes)
{
    const Instruction *instruction = meeting->instruction;
    return (Request){
        meeting->machine,   meeting->first,         instruction, pointers, lanes, instruction->size,
        instruction->count, instruction->alignment, true};
}

/* It is made at once, but stays in conflict with every other access until it is awaited. */
static void start_copy(const Meeting *meeting)
{
    Machine *machine = meeting->machine;
    const Instruction *copy = meeting->instruction;
    const Register *operands = kernel_list(machine->launch.kernel, copy);
    Group *group = meeting->first->group;
    const PendingCopy pending = {machine_tick(machine, group), machine_pc(machine, copy)};
    const guint32 event = shared_argument(meeting, operands[ASYNC_EVENT], true) ?: pending.tick;
    machine_tick_at(machine, pending.tick)->event = event;
    g_array_append_val(group->copies, pending);
    group->has_copied = true;

    const guint64 count = shared_argument(meeting, operands[ASYNC_COUNT], true);
    for (guint64 done = 0; done < count && machine->work <= machine->work_limit;
         done += WARP_LANES) {
        Lanes to, from, bits[16];
        Cargo values[G_N_ELEMENTS(bits)];
        for (guint lane = 0; lane < WARP_LANES; lane++) {
            to.u64[lane] =
                shared_argument(meeting, copy->a, true) +
                (done + lane) * shared_argument(meeting, operands[ASYNC_TO_STRIDE], true);
            from.u64[lane] =
                shared_argument(meeting, copy->b, true) +
                (done + lane) * shared_argument(meeting, operands[ASYNC_FROM_STRIDE], true);
        }
        for (guint i = 0; i < copy->count; i++)
            values[i] = (Cargo){.bits = memset(&bits[i], 0, sizeof *bits)};
        const LaneMask lanes = scalar_mask(MIN(count - done, WARP_LANES));
        const Request reading = request_for(meeting, &from, lanes);
        const Request writing = request_for(meeting, &to, lanes);
        access_read(&reading, values);
        access_write(&writing, values);
    }
    machine_tick(machine, group);
    for (guint w = 0; w < meeting->count; w++)
        FOR_EACH_LANE (lane, meeting->lanes[w])
            give(meeting, &meeting->warps[w], lane, event, 0);
}

static void await_copies(const Meeting *meeting)
{
    Machine *machine = meeting->machine;
    GArray *copies = meeting->first->group->copies;
    const guint32 count = shared_argument(meeting, meeting->instruction->b, false);
    for (guint64 i = 0; i < count && copies->len && machine->work <= machine->work_limit; i++) {
        Lanes pointer, event = {0};
        lanes_fill(&pointer, shared_argument(meeting, meeting->instruction->a, true) + 8 * i, true);
        access_read(&(Request){machine, meeting->first, meeting->instruction, &pointer,
                               1U << meeting->first_lane, 8, 1, 1, false},
                    &(Cargo){.bits = &event});
        machine->work += copies->len;
        for (guint c = copies->len; c-- > 0;) {
            Tick *tick = machine_tick_at(machine, g_array_index(copies, PendingCopy, c).tick);
            if (tick->event == event.u64[meeting->first_lane]) {
                tick->event = 0;
                g_array_remove_index_fast(copies, c);
            }
        }
    }
}

/* Unset arguments of a copy are addresses too. */
static void check_copy_arguments(const Meeting *meeting)
{
    const Instruction *copy = meeting->instruction;
    const Register *list = kernel_list(meeting->machine->launch.kernel, copy);
    const Register places[] = {copy->a, copy->b, list[ASYNC_COUNT], list[ASYNC_TO_STRIDE],
                               list[ASYNC_FROM_STRIDE]};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (origin_in(meeting->first, places[i], meeting->first_lane))
            report_unset_use(meeting->machine, meeting->first, copy, places[i],
                             1U << meeting->first_lane, DETAIL_REACHES_ADDRESS);
}

static void run_meeting(Machine *machine, const Instruction *instruction, Warp *warps,
                        const LaneMask *lanes, guint count)
{
    guint first = 0;
    while (!lanes[first])
        first++;
    const Meeting meeting = {
        machine, instruction, warps, lanes, count, &warps[first], __builtin_ctz(lanes[first])};
    if (instruction->operation == TOGETHER_BARRIER) {
        pass_barrier(&meeting, shared_argument(&meeting, instruction->a, false));
        return;
    }
    machine->work += WORK_OF_CALL * count;
    if (instruction->operation == TOGETHER_ASYNC_COPY) {
        check_copy_arguments(&meeting);
        start_copy(&meeting);
        return;
    }
    if (instruction->operation == TOGETHER_WAIT) {
        await_copies(&meeting);
        return;
    }
    if (instruction->operation == TOGETHER_MULTIPLY) {
        matrix_multiply(machine, warps, instruction, *lanes);
        pass_barrier(&meeting, FENCE_LOCAL);
        return;
    }
    if (instruction->operation == TOGETHER_SHUFFLE && count == 1 && shuffle_full_warp(&meeting))
        return;
    if (instruction->operation != TOGETHER_SHUFFLE)
        combine(&meeting);
    for (guint w = 0; instruction->operation == TOGETHER_SHUFFLE && w < count; w++)
        FOR_EACH_LANE (lane, lanes[w])
            shuffle_lane(&meeting, &warps[w], lane);
    /* Every driver builds these from barriers. */
    if (instruction->scope == SCOPE_GROUP)
        pass_barrier(&meeting, FENCE_LOCAL);
}

/* What one of them knows to be in the past, all know afterwards. */
static void pass_partial_barrier(Machine *machine, Warp *warp, LaneMask lanes)
{
    const guint32 now = machine_tick(machine, warp->group);
    guint32 known[WARP_LANES] = {0};
    FOR_EACH_LANE (lane, lanes)
        for (guint other = 0; other < WARP_LANES; other++)
            known[other] = lanes >> other & 1 ? now : MAX(known[other], warp->met[lane][other]);
    FOR_EACH_LANE (lane, lanes)
        memcpy(warp->met[lane], known, sizeof known);
    warp->group->fenced_tick = now;
}

/* Lanes with different masks meet apart. */
void collective_run(Machine *machine, const Instruction *instruction, Warp *warps,
                    const LaneMask *lanes, guint count)
{
    if (instruction->scope != SCOPE_MASK) {
        run_meeting(machine, instruction, warps, lanes, count);
        return;
    }
    const Lanes *masks = &warps->registers[instruction->c];
    if (warps->unset[instruction->c] & *lanes)
        report_unset_use(machine, warps, instruction, instruction->c,
                         warps->unset[instruction->c] & *lanes, DETAIL_REACHES_BRANCH);
    for (LaneMask left = *lanes; left;) {
        const LaneMask mask = masks->u32[__builtin_ctz(left)];
        const LaneMask alike = left & lanes_equal(masks, mask, false);
        if (alike & ~mask)
            report_outside_mask(machine, warps, machine_pc(machine, instruction),
                                __builtin_ctz(alike & ~mask));
        if (instruction->operation == TOGETHER_BARRIER && warps->alive & ~mask)
            pass_partial_barrier(machine, warps, mask);
        else
            run_meeting(machine, instruction, warps, &alike, 1);
        left &= ~alike;
    }
}
