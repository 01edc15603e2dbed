#include "estimate/profiler.h"

#include <math.h>
#include <string.h>

#include "estimate/long_loops.h"
#include "vgpu/cost.h"
#include "vgpu/joining.h"

enum {
    WIDEST_ACCESS = 16,
    CACHE_SLOT_BITS = 15,
};

/* Holds keys until its generation changes, or another key takes the slot. */
typedef struct {
    guint64 *slots;
    guint64 generation;
} Cache;

/* A warp's time, in cycles. Instructions start as soon as their operands are ready, as if the
 * compiler had moved each load as early as it can go. */
typedef struct {
    double *ready;   /* By register. */
    double earliest; /* For any instruction: the last branch, barrier or end of a round. */
    double latest;   /* That any has started. */
    double stored;   /* When the last write to global memory started. */
    double issued;   /* Had every instruction followed the one before it at once. */
    LongLoops loops;
} WarpClock;

struct Profiler {
    Observer observer;
    Machine *machine;
    const CodeCosts *code;
    const GpuModel *gpu;
    GroupCounts *counts;
    WarpClock clocks[MACHINE_MAX_WARPS];
    float *latencies; /* By instruction: of its last access. */
    Cache first_cache, shared_cache;
    double barrier_ends; /* When the last warp has come to the barrier in hand. */
    guint32 barrier_tick;
};

static guint64 *cache_slot(const Cache *cache, guint64 key)
{
    return &cache->slots[key * 0x9E3779B97F4A7C15U >> (64 - CACHE_SLOT_BITS)];
}

static bool cache_adds(Cache *cache, guint64 key)
{
    guint64 *slot = cache_slot(cache, key);
    const guint64 tag = key ^ cache->generation << 48;
    const bool is_new = *slot != tag;
    *slot = tag;
    return is_new;
}

static WarpClock *clock_of(Profiler *profiler, const Warp *warp)
{
    return &profiler->clocks[warp->first_item / WARP_LANES];
}

static double *line_counts(const Profiler *profiler, const Instruction *instruction)
{
    return profiler->counts
        ->lines[profiler->code->instructions[machine_pc(profiler->machine, instruction)].line]
        .of;
}

/* One access of a warp's, or 16 bytes of a wider one. */
typedef struct {
    Profiler *profiler;
    const Use *use;
    WarpRequest request;
    double weight, *counts;
} Piece;

static double count_local(const Piece *piece)
{
    const WarpRequest *request = &piece->request;
    const WarpCost passes = cost_in_passes(request);
    const double words = clg_pieces(request->size, WARP_BANK_BYTES);
    double cycles = fmax(passes.cost, words);
    if (piece->use->instruction->opcode == DO_ATOMIC) {
        /* A warp's additions to one word are combined first. */
        const guint turns = cost_in_turns(request).cost;
        const bool is_combined = turns == (guint)__builtin_popcount(request->active) &&
                                 !piece->use->instruction->is_exchange;
        cycles = 2 * fmax(cycles, is_combined ? 1 : turns);
    } else {
        piece->counts[COUNT_LOCAL_WASTE] += piece->weight * (cycles - words);
    }
    piece->counts[COUNT_LOCAL_PASSES] += piece->weight * cycles;
    return piece->profiler->gpu->local_cycles + 2 * cycles;
}

static void count_atomics(const Piece *piece, guint64 buffer_key)
{
    const Instruction *atomic = piece->use->instruction;
    const WarpRequest *request = &piece->request;
    GroupCounts *group = piece->profiler->counts;
    const guint lanes = __builtin_popcount(request->active);
    const bool retries = atomic->is_in_loop && atomic->c;
    const bool is_combined =
        !retries && !atomic->is_exchange && cost_in_turns(request).cost == lanes;
    group->retrying_lanes = fmax(group->retrying_lanes, retries ? lanes : 0);
    FOR_EACH_LANE (lane,
                   is_combined || retries ? request->active & -request->active : request->active) {
        void *key = GSIZE_TO_POINTER(buffer_key | request->address[lane]);
        if (!g_hash_table_contains(group->atomics, key))
            g_hash_table_insert(group->atomics, key, g_new0(double, 1));
        *(double *)g_hash_table_lookup(group->atomics, key) += piece->weight;
        piece->counts[COUNT_ATOMICS] += piece->weight;
    }
}

typedef struct {
    guint64 number;
    guint bytes;
} Sector;

/* Those that the request touches, each once. Returns their count. */
static guint list_sectors(const WarpRequest *request, Sector *sectors)
{
    guint count = 0;
    FOR_EACH_LANE (lane, request->active) {
        const guint64 number = request->address[lane] / WARP_SECTOR_BYTES;
        guint at = count;
        while (at && sectors[at - 1].number > number)
            at--;
        if (!at || sectors[at - 1].number != number) {
            memmove(sectors + at + 1, sectors + at, (count++ - at) * sizeof *sectors);
            sectors[at++] = (Sector){number, 0};
        }
        sectors[at - 1].bytes += request->size;
    }
    return count;
}

/* Returns how long the sector takes to arrive. */
static double count_sector(const Piece *piece, guint buffer, Sector sector)
{
    Profiler *profiler = piece->profiler;
    const GpuModel *gpu = profiler->gpu;
    const bool writes = piece->use->writes;
    const guint64 key = (guint64)buffer << 40 | sector.number;
    if (!writes && !piece->use->instruction->is_volatile &&
        !cache_adds(&profiler->first_cache, key))
        return gpu->local_cycles;
    /* A write goes straight through, and the first cache then no longer has the sector. */
    if (writes)
        *cache_slot(&profiler->first_cache, key) = 0;
    piece->counts[writes && sector.bytes < WARP_SECTOR_BYTES ? COUNT_PARTIAL_WRITES
                                                             : COUNT_CACHE_SECTORS] +=
        piece->weight;
    const guint64 block = key / (MEMORY_BLOCK_BYTES / WARP_SECTOR_BYTES);
    const bool is_new = cache_adds(&profiler->shared_cache, 2 * block + writes);
    profiler->counts->new_blocks[buffer][writes] += is_new * piece->weight;
    piece->counts[COUNT_MEMORY_BYTES] += is_new * piece->weight * MEMORY_BLOCK_BYTES;
    return is_new && piece->use->object->bytes > gpu->cache_bytes ? gpu->memory_cycles
                                                                  : gpu->cache_cycles;
}

static double count_global(const Piece *piece, guint buffer)
{
    const WarpRequest *request = &piece->request;
    GroupCounts *group = piece->profiler->counts;
    if (group->first_offset[buffer] < 0)
        group->first_offset[buffer] = request->address[__builtin_ctz(request->active)];
    Sector sectors[WARP_LANES];
    const guint count = list_sectors(request, sectors), lanes = __builtin_popcount(request->active);
    double latency = 0, lines = 0;
    for (guint i = 0; i < count; i++) {
        latency = fmax(latency, count_sector(piece, buffer, sectors[i]));
        lines += !i || sectors[i].number / 4 != sectors[i - 1].number / 4;
    }
    const double words = clg_pieces(request->size, sizeof(guint32));
    const bool is_regular = cost_in_sectors(request).is_regular;
    piece->counts[COUNT_LINE_PASSES] += piece->weight * fmax(lines, words);
    piece->counts[COUNT_LINE_WASTE] += is_regular * piece->weight * fmax(lines - words, 0);
    piece->counts[COUNT_GLOBAL_BYTES] += piece->weight * lanes * request->size;
    piece->counts[COUNT_LONE_BYTES] += (lanes == 1) * piece->weight * request->size;
    piece->counts[COUNT_GLOBAL_LOADS] += !piece->use->writes * piece->weight * words;
    if (piece->use->instruction->opcode == DO_ATOMIC)
        count_atomics(piece, (guint64)(buffer + 1) << 48);
    return latency + lines;
}

static void on_access(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes)
{
    Profiler *profiler = (Profiler *)use->machine->observer;
    Piece piece = {profiler,
                   use,
                   {.active = lanes},
                   clock_of(profiler, use->warp)->loops.weight,
                   line_counts(profiler, use->instruction)};
    double latency = 0;
    const bool is_paid_for = joining_note(use, offsets, lanes, bytes).follows;
    for (guint done = 0; !is_paid_for && done < bytes; done += WIDEST_ACCESS) {
        piece.request.size = MIN(bytes - done, WIDEST_ACCESS);
        /* Private and constant memory are near, and as quick as local memory without conflicts. */
        const bool is_near = !use->object->is_buffer && use->object->space != SPACE_LOCAL;
        FOR_EACH_LANE (lane, lanes)
            piece.request.address[lane] = is_near ? 0 : offsets->u64[lane] + done;
        latency =
            fmax(latency, use->object->is_buffer
                              ? count_global(&piece, use->object - use->machine->launch.objects -
                                                         FIRST_BUFFER_OBJECT)
                              : count_local(&piece));
    }
    if (!use->writes)
        piece.counts[COUNT_LOADS] += piece.weight * clg_pieces(bytes, sizeof(guint32));
    if (!use->writes || use->instruction->is_used)
        piece.counts[COUNT_WAITING] += piece.weight * latency;
    profiler->latencies[machine_pc(use->machine, use->instruction)] =
        use->object->is_buffer ? -latency : latency;
}

static void time_instruction(const Profiler *profiler, WarpClock *clock, const Instruction *at,
                             double slots)
{
    const Kernel *kernel = profiler->code->kernel;
    double *ready = clock->ready;
    double start = MAX(MAX(ready[at->a], ready[at->b]), MAX(ready[at->c], clock->earliest));
    double latency = slots ? profiler->gpu->arithmetic_cycles + 2 * (slots - 1) : 0;
    if (at->opcode >= DO_LOAD && at->opcode <= DO_ATOMIC) {
        const float noted = profiler->latencies[at - kernel_code(kernel)];
        latency = fabsf(noted);
        for (guint i = 0; at->opcode == DO_STORE && i < at->count; i++)
            start = MAX(start, ready[kernel_list(kernel, at)[i]]);
        /* A load cannot pass a write that might be to the same place. */
        const bool is_restricted =
            at->parameter &&
            g_array_index(kernel->parameters, Parameter, at->parameter - 1).is_restricted;
        if (noted < 0 && at->opcode == DO_LOAD && !is_restricted)
            start = MAX(start, clock->stored);
        if (noted < 0 && at->opcode != DO_LOAD)
            clock->stored = MAX(clock->stored, start);
    }
    for (guint i = 0; at->result && i < (at->opcode == DO_LOAD ? at->count : 1U); i++)
        ready[at->result + i] = start + latency;
    clock->latest = MAX(clock->latest, start);
    clock->issued += slots;
}

static double wait_for_all(WarpClock *clock)
{
    return clock->earliest = clock->latest = clock->issued = MAX(clock->latest, clock->issued);
}

static void on_block(Machine *machine, Warp *warp, const Instruction *first,
                     const Instruction *last, LaneMask lanes)
{
    Profiler *profiler = (Profiler *)machine->observer;
    WarpClock *clock = clock_of(profiler, warp);
    if (first > machine_code(machine) && first[-1].opcode == DO_TOGETHER &&
        first[-1].scope == SCOPE_GROUP) {
        /* The first warp to go on fixes the time for all. */
        if (profiler->barrier_tick != machine->clock) {
            profiler->barrier_tick = machine->clock;
            for (guint w = 0; w < machine->launch.warp_count; w++)
                profiler->barrier_ends =
                    fmax(profiler->barrier_ends, wait_for_all(&profiler->clocks[w]));
            profiler->barrier_ends += profiler->gpu->barrier_cycles;
        }
        clock->latest = profiler->barrier_ends;
        wait_for_all(clock);
    }
    const double weight = clock->loops.weight,
                 busy = __builtin_popcount(lanes) / (double)WARP_LANES;
    for (const Instruction *at = first; at <= last; at++) {
        const InstructionCost *cost = &profiler->code->instructions[machine_pc(machine, at)];
        double *counts = profiler->counts->lines[cost->line].of;
        counts[COUNT_SLOTS] += weight * cost->slots;
        counts[COUNT_BUSY_SLOTS] += weight * cost->slots * busy;
        counts[COUNT_SLOW_SLOTS] += cost->is_slow * weight * (cost->slots - 1);
        counts[COUNT_PRODUCTS] += cost->is_product * weight;
        time_instruction(profiler, clock, at, cost->slots);
    }
    if (last->opcode == DO_BRANCH && !last->leaves_loop)
        clock->earliest = MAX(clock->earliest, clock->ready[last->a]);
}

static void on_edge(Machine *machine, Warp *warp, guint32 index, LaneMask lanes)
{
    Profiler *profiler = (Profiler *)machine->observer;
    const Kernel *kernel = machine->launch.kernel;
    const Edge *edge = &g_array_index(kernel->edges, Edge, index);
    WarpClock *clock = clock_of(profiler, warp);
    for (guint i = 0; i < edge->move_count; i++) {
        const Move *move = &g_array_index(kernel->moves, Move, edge->first_move + i);
        clock->ready[move->to] = clock->ready[move->from];
    }
    const int loop = profiler->code->loop_at[edge->target];
    if (loop >= 0 && edge->source >= edge->target) {
        const guint round = clock->loops.states[loop].round + 1;
        if (!profiler->code->loops[loop].is_unrolled ||
            round % (guint)ceil(profiler->gpu->unrolling) == 0)
            wait_for_all(clock);
        else
            line_counts(profiler, &kernel_code(kernel)[edge->source])[COUNT_SLOTS] -=
                clock->loops.weight * 2;
    }
    const double skipped = long_loops_follow(&clock->loops, warp, edge, lanes, clock->latest);
    if (skipped > 0) {
        clock->latest += skipped;
        wait_for_all(clock);
    }
}

Profiler *profiler_new(Machine *machine, const CodeCosts *code, const GpuModel *gpu)
{
    Profiler *profiler = g_new(Profiler, 1);
    *profiler = (Profiler){.observer = {on_access, on_block, on_edge},
                           .machine = machine,
                           .code = code,
                           .gpu = gpu,
                           .latencies = g_new0(float, code->kernel->code->len),
                           .first_cache.slots = g_new0(guint64, 1 << CACHE_SLOT_BITS),
                           .shared_cache.slots = g_new0(guint64, 1 << CACHE_SLOT_BITS)};
    for (guint w = 0; w < machine->launch.warp_count; w++) {
        profiler->clocks[w].ready = g_new(double, code->kernel->register_count);
        profiler->clocks[w].loops.states = g_new(LoopState, code->kernel->loops->len);
    }
    machine->observer = &profiler->observer;
    return profiler;
}

void profiler_empty_cache(Profiler *profiler)
{
    profiler->shared_cache.generation++;
}

void profiler_begin_group(Profiler *profiler, GroupCounts *counts)
{
    const Kernel *kernel = profiler->code->kernel;
    *counts = (GroupCounts){.lines = g_new0(Counts, profiler->code->lines->len),
                            .atomics = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (guint b = 0; b < CLG_MAX_BUFFERS; b++)
        counts->first_offset[b] = -1;
    profiler->counts = counts;
    profiler->first_cache.generation++;
    profiler->barrier_ends = 0;
    for (guint w = 0; w < profiler->machine->launch.warp_count; w++) {
        WarpClock *clock = &profiler->clocks[w];
        *clock = (WarpClock){
            .ready = memset(clock->ready, 0, kernel->register_count * sizeof(double)),
            .loops = {profiler->code, clock->loops.states, .weight = 1, .innermost = -1}};
        for (guint i = 0; i < kernel->loops->len; i++)
            clock->loops.states[i] = (LoopState){0};
    }
}

void profiler_end_group(Profiler *profiler)
{
    for (guint w = 0; w < profiler->machine->launch.warp_count; w++)
        profiler->counts->cycles =
            fmax(profiler->counts->cycles, wait_for_all(&profiler->clocks[w]));
}

void group_counts_clear(GroupCounts *counts)
{
    g_clear_pointer(&counts->lines, g_free);
    g_clear_pointer(&counts->atomics, g_hash_table_unref);
}

void profiler_free(Profiler *profiler)
{
    profiler->machine->observer = NULL;
    for (guint w = 0; w < MACHINE_MAX_WARPS; w++) {
        g_free(profiler->clocks[w].ready);
        g_free(profiler->clocks[w].loops.states);
    }
    g_free(profiler->first_cache.slots);
    g_free(profiler->shared_cache.slots);
    g_free(profiler->latencies);
    g_free(profiler);
}
