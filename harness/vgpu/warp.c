#include "vgpu/warp.h"

#include <string.h>

#include "vgpu/access.h"
#include "vgpu/collective.h"
#include "vgpu/observer.h"
#include "vgpu/print.h"
#include "vgpu/races.h"
#include "vgpu/tally.h"
#include "vgpu/unset.h"
#include "vgpu/words.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    /* After this many polls that change nothing, the warp is taken to be waiting for another. */
    PATIENCE = 16,
    /* In other orders than the forward one, others get a turn after a warp's first few atomics. */
    PAUSES = 2,
};

static void add_path(Warp *warp, Path path)
{
    for (Path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->pc == path.pc && other->waits == path.waits) {
            other->lanes |= path.lanes;
            return;
        }
    warp->paths[warp->path_count++] = path;
}

/* Takes the earliest path that can run; its lanes are zero if there is none. */
static Path take_path(Warp *warp)
{
    Path *earliest = NULL;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (!path->waits && !path->yields && (!earliest || path->pc < earliest->pc))
            earliest = path;
    if (!earliest)
        return (Path){0};
    const Path taken = *earliest;
    *earliest = warp->paths[--warp->path_count];
    return taken;
}

static bool is_earliest(const Warp *warp, guint pc)
{
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->pc <= pc && !path->waits)
            return false;
    return true;
}

LaneMask warp_release(Warp *warp, guint pc)
{
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->waits && path->pc == pc) {
            *path = (Path){.pc = pc + 1, .lanes = path->lanes};
            return path->lanes;
        }
    return 0;
}

int warp_find_lane(const Warp *warp, guint lane)
{
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->lanes >> lane & 1)
            return path->pc;
    return -1;
}

INLINE void track_unset(Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const LaneMask *unset = warp->unset;
    if (G_UNLIKELY((unset[instruction->a] | unset[instruction->b] | unset[instruction->c] |
                    unset[instruction->result]) &
                   lanes))
        unset_pass_on(warp, instruction, lanes);
}

/* Lanes that are elsewhere may still need what the register holds. */
INLINE void compute(Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    Lanes *registers = warp->registers, spare;
    Lanes *result = instruction->fills_all_lanes || lanes == warp->alive
                        ? &registers[instruction->result]
                        : &spare;
    instruction->compute(result, &registers[instruction->a], &registers[instruction->b],
                         &registers[instruction->c]);
    if (result == &spare)
        lanes_blend(&registers[instruction->result], &spare, lanes, instruction->is_wide);
    track_unset(warp, instruction, lanes);
}

static void call(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const ScalarFunction *function = &instruction->function;
    Lanes *registers = warp->registers;
    const bool is_wide = function->from.bits > 32;
    FOR_EACH_LANE (lane, lanes)
        lanes_set(&registers[instruction->result], lane,
                  function->apply(function, lanes_get(&registers[instruction->a], lane, is_wide),
                                  lanes_get(&registers[instruction->b], lane, is_wide),
                                  lanes_get(&registers[instruction->c], lane, is_wide)),
                  instruction->is_wide);
    track_unset(warp, instruction, lanes);
    machine->work += WORK_OF_CALL * __builtin_popcount(lanes) / WARP_LANES;
}

static void declare_unset(Machine *machine, Warp *warp, const Instruction *instruction,
                          LaneMask lanes)
{
    const guint16 origin = machine->launch.origins[machine_pc(machine, instruction)]
                               ?: report_origin(&(Use){machine, warp, instruction, .item = 0});
    warp_mark(warp, instruction->result, lanes, lanes, origin);
}

static void answer_in_dimension(const Launch *launch, const Warp *warp, Query query,
                                guint dimension, Lanes *answer)
{
    if (query == QUERY_SPACE) {
        lanes_fill(answer, launch->objects[dimension < launch->object_count ? dimension : 0].space,
                   true);
        return;
    }
    const guint axis = MIN(dimension, 2);
    const guint64 size = launch->step->local.size[axis], group = warp->group->id[axis];
    const guint64 shared[] = {[QUERY_GLOBAL_ID] = launch->step->offset.size[axis] + group * size,
                              [QUERY_GLOBAL_OFFSET] = launch->step->offset.size[axis],
                              [QUERY_GROUP_ID] = group,
                              [QUERY_GLOBAL_SIZE] = launch->groups[axis] * size,
                              [QUERY_LOCAL_SIZE] = size,
                              [QUERY_GROUP_COUNT] = launch->groups[axis],
                              [QUERY_DIMENSIONS] = launch->dimensions,
                              [QUERY_INDEX_IN_GROUP] = warp->first_item,
                              [QUERY_GROUP_ITEMS] = launch->group_items};
    Lanes start;
    const bool is_id = dimension == axis && query <= QUERY_LOCAL_ID;
    lanes_fill(is_id ? &start : answer, dimension == axis ? shared[query] : query > QUERY_GROUP_ID,
               true);
    if (is_id)
        lanes_function(OP_ADD, true)(answer, &start, &warp->local_ids[axis], &start);
    for (guint lane = 0; query == QUERY_INDEX_IN_GROUP && lane < WARP_LANES; lane++)
        answer->u64[lane] += lane;
}

static void answer_query(const Launch *launch, Warp *warp, const Instruction *instruction,
                         LaneMask lanes)
{
    const Lanes *dimensions = &warp->registers[instruction->a];
    if (instruction->fills_all_lanes) {
        answer_in_dimension(launch, warp, instruction->operation, dimensions->u32[0],
                            &warp->registers[instruction->result]);
        return;
    }
    while (lanes) {
        const guint dimension = dimensions->u32[__builtin_ctz(lanes)];
        const LaneMask alike = lanes & lanes_equal(dimensions, dimension, false);
        Lanes answer;
        answer_in_dimension(launch, warp, instruction->operation, dimension, &answer);
        lanes_blend(&warp->registers[instruction->result], &answer, alike, true);
        lanes &= ~alike;
    }
}

INLINE Path follow_edge(Machine *machine, Warp *warp, guint32 index, LaneMask lanes)
{
    const Kernel *kernel = machine->launch.kernel;
    const Edge *edge = &g_array_index(kernel->edges, Edge, index);
    machine->launch.reach->edges[index]++;
    machine->work += edge->move_count;
    if (machine->observer && machine->observer->edge)
        machine->observer->edge(machine, warp, index, lanes);
    const LaneMask moved = lanes == warp->alive ? ~0U : lanes;
    for (guint i = 0; i < edge->move_count; i++) {
        const Move *move = &g_array_index(kernel->moves, Move, edge->first_move + i);
        lanes_blend(&warp->registers[move->to], &warp->registers[move->from], moved, move->is_wide);
        if (G_UNLIKELY(warp->unset[move->to] | warp->unset[move->from]))
            warp_mark_bits(warp, move->to, lanes, warp->unset[move->from],
                           warp->unset_bits[move->from], warp->origins[move->from]);
    }
    return (Path){.pc = edge->target, .lanes = lanes};
}

/* Returns one of the ways, and leaves the other among the warp's paths. */
static Path branch(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    if (warp->unset[instruction->a] & lanes)
        report_unset_use(machine, warp, instruction, instruction->a,
                         warp->unset[instruction->a] & lanes, DETAIL_REACHES_BRANCH);
    const LaneMask second = lanes & lanes_equal(&warp->registers[instruction->a], 0, false);
    if (machine->tally)
        tally_branch(machine, warp, instruction, lanes & ~second, second);
    if (second == lanes)
        return follow_edge(machine, warp, instruction->edges[1], lanes);
    if (second)
        add_path(warp, follow_edge(machine, warp, instruction->edges[1], second));
    return follow_edge(machine, warp, instruction->edges[0], lanes & ~second);
}

/* Whether others should have a turn now. */
static bool poll(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const guint64 changes = machine->launch.changes;
    access_run(machine, warp, instruction, lanes);
    const bool is_idle = changes == machine->launch.changes && instruction->is_in_loop;
    warp->idle_polls = is_idle ? warp->idle_polls + 1 : 0;
    return (is_idle && warp->idle_polls % PATIENCE == 0) ||
           (machine->order != ORDER_FORWARD && warp->pauses++ < PAUSES);
}

static void access_in_full(Machine *machine, Warp *warp, const Instruction *access, LaneMask lanes)
{
    for (const Instruction *at = access - access->address.reach; at < access; at++)
        if (at->is_put_off)
            compute(warp, at, lanes);
    access_run(machine, warp, access, lanes);
}

/* Runs instructions that only go on to the next, and returns the first that may not. */
static const Instruction *run_straight(Machine *machine, Warp *warp, const Instruction *at,
                                       LaneMask lanes)
{
    for (;; at++) {
        if (G_LIKELY(at->opcode == DO_COMPUTE)) {
            if (!at->is_put_off)
                compute(warp, at, lanes);
            continue;
        }
        if (at->moves_words && words_move(machine, warp, at, lanes))
            continue;
        if (instruction_ends_run(at))
            return at;
        if (at->opcode == DO_CALL)
            call(machine, warp, at, lanes);
        else if (at->opcode == DO_UNSET)
            declare_unset(machine, warp, at, lanes);
        else if (at->opcode == DO_QUERY)
            answer_query(&machine->launch, warp, at, lanes);
        else if (at->opcode == DO_FENCE)
            races_fence(machine, warp->group, warp->registers[at->a].u32[__builtin_ctz(lanes)]);
        else if (at->opcode == DO_PRINT)
            print_run(machine, warp, at, lanes);
        else
            access_in_full(machine, warp, at, lanes);
    }
}

/* The lanes that those at a warp's collective wait for. */
static LaneMask find_absent(const Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    if (instruction->scope != SCOPE_MASK)
        return instruction->scope == SCOPE_WARP ? warp->members & ~lanes : 0;
    LaneMask named = 0;
    if (lanes != warp->alive)
        FOR_EACH_LANE (lane, lanes)
            named |= warp->registers[instruction->c].u32[lane];
    return named & warp->alive & ~lanes;
}

/* Returns where the lanes go next. */
static Path run_block(Machine *machine, Warp *warp, Path path)
{
    const Instruction *first = &machine_code(machine)[path.pc];
    const Instruction *last = run_straight(machine, warp, first, path.lanes);
    machine->work += last - first + 2;
    if (machine->tally)
        tally_block(machine, warp, first, last, path.lanes);
    if (machine->observer && machine->observer->block)
        machine->observer->block(machine, warp, first, last, path.lanes);
    path.pc = machine_pc(machine, last);
    switch (last->opcode) {
    case DO_BRANCH:
        return branch(machine, warp, last, path.lanes);
    case DO_JUMP:
        return follow_edge(machine, warp, last->edges[0], path.lanes);
    case DO_RETURN:
        warp->alive &= ~path.lanes;
        return (Path){0};
    case DO_UNSUPPORTED:
        g_strlcpy(machine->stop.element, last->text, FINDING_TEXT);
        machine_stop(machine, RUN_UNSUPPORTED, last->line);
        return (Path){0};
    case DO_TOGETHER:
        path.waits = last->scope == SCOPE_GROUP || find_absent(warp, last, path.lanes);
        if (!path.waits)
            collective_run(machine, last, warp, &path.lanes, 1);
        break;
    default:
        path.yields = poll(machine, warp, last, path.lanes);
    }
    path.pc += !path.waits;
    return path;
}

/* The lanes that wait at a collective of this kind, at any place in the code. */
static LaneMask find_alike(const Machine *machine, const Warp *warp, const Instruction *instruction)
{
    LaneMask alike = 0;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const Instruction *other = &machine_code(machine)[path->pc];
        if (other->scope == SCOPE_MASK && other->operation == instruction->operation)
            alike |= path->lanes;
    }
    return alike;
}

/* CUDA lets the lanes of one mask meet from different branches. Returns whether any went on. */
static bool meet_across_branches(Machine *machine, Warp *warp)
{
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const Instruction *instruction = &machine_code(machine)[path->pc];
        const LaneMask absent = find_absent(warp, instruction, path->lanes);
        if (instruction->scope != SCOPE_MASK || absent & ~find_alike(machine, warp, instruction))
            continue;
        if (absent && instruction->operation != TOGETHER_BARRIER) {
            g_strlcpy(machine->stop.element, "one shuffle or vote split over branches",
                      FINDING_TEXT);
            machine_stop(machine, RUN_UNSUPPORTED, instruction->line);
        }
        collective_run(machine, instruction, warp, &path->lanes, 1);
        const LaneMask met = absent | path->lanes;
        for (Path *each = warp->paths; each < warp->paths + warp->path_count; each++)
            if (each->lanes & met)
                *each = (Path){.pc = each->pc + 1, .lanes = each->lanes};
        return true;
    }
    return false;
}

/* For a warp in which nothing else can run. Returns whether any lanes were waiting for the warp. */
static bool end_waiting_for_warp(Machine *machine, Warp *warp)
{
    if (meet_across_branches(machine, warp))
        return true;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const Instruction *instruction = &machine_code(machine)[path->pc];
        if (instruction->scope == SCOPE_GROUP)
            continue;
        const LaneMask absent = find_absent(warp, instruction, path->lanes);
        if (absent)
            report_barrier(machine, warp->group, path->pc,
                           warp->first_item + __builtin_ctz(path->lanes),
                           warp->first_item + __builtin_ctz(absent),
                           warp_find_lane(warp, __builtin_ctz(absent)));
        collective_run(machine, instruction, warp, &path->lanes, 1);
        return warp_release(warp, path->pc);
    }
    return false;
}

static bool end_yielding(Warp *warp)
{
    bool any_yielded = false;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        any_yielded |= path->yields;
        path->yields = false;
    }
    return any_yielded;
}

bool warp_run(Machine *machine, Warp *warp)
{
    for (Path path = take_path(warp); machine->ending == RUN_FINISHED;) {
        if (!path.lanes) {
            if (end_yielding(warp))
                return true;
            if (!end_waiting_for_warp(machine, warp))
                break;
        } else {
            const guint pc = path.pc;
            path = run_block(machine, warp, path);
            if (machine->work > machine->work_limit)
                machine_stop(machine, RUN_OVER_WORK, machine_code(machine)[pc].line);
            if (path.lanes && !path.waits && !path.yields && is_earliest(warp, path.pc))
                continue;
            if (path.lanes)
                add_path(warp, path);
        }
        path = take_path(warp);
    }
    return false;
}
