#include "estimate/next_step.h"

#include <math.h>

#include "base/list.h"
#include "estimate/duration.h"

enum {
    GOOD_GROUP = 256,
    SMALL_GROUP = 64,
    MORE_PER_ITEM = 16,
    FEW_BYTES_PER_ITEM = 24,
    MUCH_REUSE = 16, /* Loads of each value. */
};

/* Each changes the counts and returns true, if the change fits the launch. */
typedef bool Trial(LaunchCounts *launch, const GpuModel *gpu);

static void scale_instructions(LaunchCounts *launch, double factor)
{
    launch->total.of[COUNT_SLOTS] *= factor;
    launch->total.of[COUNT_LOCAL_PASSES] *= factor;
    launch->cycles *= factor;
    launch->most_cycles *= factor;
}

static void make_traffic_dense(LaunchCounts *launch)
{
    double *of = launch->total.of;
    of[COUNT_LINE_PASSES] = fmin(of[COUNT_LINE_PASSES], of[COUNT_GLOBAL_BYTES] / 128);
    of[COUNT_CACHE_SECTORS] = fmin(of[COUNT_CACHE_SECTORS] + of[COUNT_PARTIAL_WRITES],
                                   of[COUNT_GLOBAL_BYTES] / WARP_SECTOR_BYTES);
    of[COUNT_PARTIAL_WRITES] = 0;
    of[COUNT_MEMORY_BYTES] = fmin(of[COUNT_MEMORY_BYTES], of[COUNT_GLOBAL_BYTES]);
}

static void spread_over_gpu(LaunchCounts *launch, const GpuModel *gpu)
{
    launch->most_cycles = 0;
    launch->groups = fmax(launch->groups, duration_resident_groups(launch, gpu));
}

static bool share_work(LaunchCounts *launch, const GpuModel *gpu)
{
    const double *of = launch->total.of;
    if (launch->items == 1 && launch->groups > gpu->units)
        return false;
    const bool is_lone = of[COUNT_LONE_BYTES] > of[COUNT_GLOBAL_BYTES] / 2;
    scale_instructions(launch, 1.0 / WARP_LANES);
    make_traffic_dense(launch);
    launch->items = GOOD_GROUP;
    spread_over_gpu(launch, gpu);
    return is_lone;
}

static bool enlarge_groups(LaunchCounts *launch, const GpuModel *gpu)
{
    const double items = launch->items;
    const bool fits = items <= SMALL_GROUP ||
                      (items <= 2 * SMALL_GROUP &&
                       launch->groups * gpu->group_start_ns >
                           1.1 * launch->total.of[COUNT_MEMORY_BYTES] / gpu->memory_bytes_per_ns);
    scale_instructions(launch, fmin(items / WARP_LANES, 1));
    if (items < WARP_LANES)
        make_traffic_dense(launch);
    launch->cycles *= fmax(items, WARP_LANES) / GOOD_GROUP;
    launch->contended *= items / GOOD_GROUP;
    launch->items = GOOD_GROUP;
    launch->groups *= items / GOOD_GROUP;
    return fits && launch->groups >= gpu->units;
}

static bool add_groups(LaunchCounts *launch, const GpuModel *gpu)
{
    const bool fits = launch->groups < duration_resident_groups(launch, gpu) / 2;
    spread_over_gpu(launch, gpu);
    return fits;
}

static bool coalesce(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    const bool fits = launch->total.of[COUNT_LINE_WASTE] > launch->total.of[COUNT_LINE_PASSES] / 3;
    const double passes = launch->total.of[COUNT_LINE_PASSES] - launch->total.of[COUNT_LINE_WASTE];
    make_traffic_dense(launch);
    launch->total.of[COUNT_LINE_PASSES] = passes;
    launch->most_cycles /= 2;
    return fits;
}

static bool spread_banks(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    double *of = launch->total.of;
    const double waste = of[COUNT_LOCAL_WASTE], before = of[COUNT_LOCAL_PASSES];
    of[COUNT_LOCAL_PASSES] -= waste;
    launch->cycles *= fmax(1 - 2 * waste / fmax(of[COUNT_WAITING], 1), 0.5);
    return waste > before / 3;
}

static bool queues_within_groups(const LaunchCounts *launch)
{
    return launch->contended > 1.5 * launch->groups || launch->contending_lanes > 0;
}

static bool combine_atomics(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    const bool fits = queues_within_groups(launch);
    launch->contended = fmin(launch->contended, launch->groups);
    launch->contending_lanes = 0;
    return fits;
}

/* It writes next to nothing, beside what it reads. */
static bool is_reduction(const LaunchCounts *launch)
{
    const double *of = launch->total.of, lanes = fmin(launch->items, WARP_LANES);
    return of[COUNT_GLOBAL_BYTES] < 1.1 * of[COUNT_GLOBAL_LOADS] * lanes * sizeof(guint32);
}

/* Ids and guards are worked out less often, more loads are under way, and what a group does once,
 * such as an atomic and the tree before it, is done for more data. An atomic for each element would
 * only move into the loop. */
static bool give_items_more(LaunchCounts *launch, const GpuModel *gpu)
{
    const double *of = launch->total.of;
    const bool fits =
        of[COUNT_GLOBAL_BYTES] <= FEW_BYTES_PER_ITEM * launch->groups * launch->items &&
        of[COUNT_GLOBAL_BYTES] >= 2 * launch->groups * launch->items &&
        of[COUNT_PRODUCTS] < MORE_PER_ITEM * of[COUNT_LOADS] / 4 &&
        launch->groups > MORE_PER_ITEM * gpu->units && !queues_within_groups(launch);
    const bool reduces = is_reduction(launch);
    scale_instructions(launch, reduces ? 0.2 : 0.6);
    launch->cycles *= reduces ? 1 : 0.5;
    launch->groups /= MORE_PER_ITEM;
    launch->contended /= MORE_PER_ITEM;
    return fits;
}

static bool move_more_per_item(LaunchCounts *launch, const GpuModel *gpu)
{
    return !is_reduction(launch) && give_items_more(launch, gpu);
}

static bool combine_more_per_item(LaunchCounts *launch, const GpuModel *gpu)
{
    return is_reduction(launch) && give_items_more(launch, gpu);
}

/* With a block of side x side results in registers, a work-item loads 2 / side values a product. */
static bool block_registers(LaunchCounts *launch, double side)
{
    double *of = launch->total.of;
    const double loads = of[COUNT_LOADS], wanted = of[COUNT_PRODUCTS] * 2 / side;
    if (of[COUNT_PRODUCTS] * WARP_LANES * sizeof(float) < MUCH_REUSE * launch->buffer_bytes ||
        loads < 1.3 * wanted || of[COUNT_PRODUCTS] < of[COUNT_SLOTS] / 20)
        return false;
    of[COUNT_LOCAL_PASSES] = wanted;
    of[COUNT_LINE_PASSES] = of[COUNT_PRODUCTS] / (4 * side);
    of[COUNT_CACHE_SECTORS] = 4 * of[COUNT_LINE_PASSES];
    const double slots = fmin(of[COUNT_PRODUCTS] * 1.15 + wanted, of[COUNT_SLOTS]);
    launch->cycles *= wanted / loads * slots / of[COUNT_SLOTS];
    launch->most_cycles = 0;
    of[COUNT_SLOTS] = slots;
    return true;
}

static bool uses_no_tiles(const LaunchCounts *launch)
{
    return launch->total.of[COUNT_GLOBAL_LOADS] > launch->total.of[COUNT_LOADS] / 2;
}

static bool share_tiles(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    return uses_no_tiles(launch) && block_registers(launch, 4);
}

static bool start_blocks(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    return !uses_no_tiles(launch) && block_registers(launch, 4);
}

static bool enlarge_blocks(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    return launch->total.of[COUNT_LOADS] < 1.3 * launch->total.of[COUNT_PRODUCTS] / 2 &&
           block_registers(launch, 8);
}

static bool use_cheaper_function(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    const double share =
        launch->total.of[COUNT_SLOW_SLOTS] / fmax(launch->total.of[COUNT_SLOTS], 1);
    const double passes = launch->total.of[COUNT_LOCAL_PASSES];
    scale_instructions(launch, 1 - share);
    launch->total.of[COUNT_LOCAL_PASSES] = passes;
    return share > 0.1;
}

static bool fill_warps(LaunchCounts *launch, const GpuModel *gpu G_GNUC_UNUSED)
{
    const double busy = launch->total.of[COUNT_BUSY_SLOTS] / fmax(launch->total.of[COUNT_SLOTS], 1);
    scale_instructions(launch, fmin(1.25 * busy, 1));
    return busy < 0.5 && launch->items >= WARP_LANES;
}

/* line_by names the count whose largest line is where the change belongs. */
static const struct {
    Trial *apply;
    Count line_by;
} trials[CHANGES] = {
    [CHANGE_SHARE_WORK] = {share_work, COUNT_LONE_BYTES},
    [CHANGE_LARGER_GROUPS] = {enlarge_groups, COUNTS},
    [CHANGE_MORE_GROUPS] = {add_groups, COUNTS},
    [CHANGE_COALESCE] = {coalesce, COUNT_LINE_WASTE},
    [CHANGE_SPREAD_BANKS] = {spread_banks, COUNT_LOCAL_WASTE},
    [CHANGE_COMBINE_ATOMICS] = {combine_atomics, COUNT_ATOMICS},
    [CHANGE_MORE_PER_ITEM] = {move_more_per_item, COUNT_GLOBAL_LOADS},
    [CHANGE_COMBINE_PER_ITEM] = {combine_more_per_item, COUNT_GLOBAL_LOADS},
    [CHANGE_SHARE_TILES] = {share_tiles, COUNT_LOADS},
    [CHANGE_BLOCK_REGISTERS] = {start_blocks, COUNT_LOADS},
    [CHANGE_LARGER_BLOCKS] = {enlarge_blocks, COUNT_PRODUCTS},
    [CHANGE_CHEAPER_FUNCTION] = {use_cheaper_function, COUNT_SLOW_SLOTS},
    [CHANGE_FILL_WARPS] = {fill_warps, COUNT_SLOTS},
};

static void place_step(Advice *step, const LaunchCounts *launch)
{
    const CodeCosts *code = launch->code;
    const Count count = trials[step->change].line_by;
    guint worst = 0;
    for (guint i = 0; count != COUNTS && i < code->lines->len; i++)
        worst = launch->lines[i].of[count] > launch->lines[worst].of[count] ? i : worst;
    SET_TEXT(step->kernel, code->kernel->name);
    step->line = count == COUNTS ? code->kernel->line : g_array_index(code->lines, guint, worst);
    step->amount = step->change == CHANGE_MORE_GROUPS ? launch->groups : launch->items;
    double most = 0;
    for (guint pc = 0; count == COUNT_SLOW_SLOTS && pc < code->kernel->code->len; pc++) {
        const InstructionCost *cost = &code->instructions[pc];
        if (cost->line == worst && cost->is_slow && cost->slots > most) {
            most = cost->slots;
            SET_TEXT(step->subject, code_costs_name(&kernel_code(code->kernel)[pc]));
        }
    }
}

/* The change is made to the one kernel where it saves most. */
static Advice try_change(const GArray *launches, Change change, double total_ns,
                         const GpuModel *gpu)
{
    g_autofree double *saved = g_new0(double, launches->len);
    const LaunchCounts *all = (const LaunchCounts *)launches->data;
    for (guint i = 0; i < launches->len; i++) {
        LaunchCounts changed = all[i];
        if (trials[change].apply(&changed, gpu))
            saved[i] = fmax(duration_of(&all[i], gpu).ns - duration_of(&changed, gpu).ns, 0);
    }
    guint best = 0;
    for (guint i = 0; i < launches->len; i++)
        best = saved[i] > saved[best] ? i : best;
    double ns = total_ns;
    for (guint i = 0; i < launches->len; i++)
        ns -= all[i].code == all[best].code ? saved[i] : 0;
    Advice step = {.change = change, .gain = total_ns / ns};
    if (ns < total_ns)
        place_step(&step, &all[best]);
    return step;
}

Advice next_step_find(const GArray *launches, double least_bytes, const GpuModel *gpu)
{
    double total_ns = 0, bytes = 0, count = 0;
    const LaunchCounts *longest = NULL;
    FOR_VALUES (const LaunchCounts, launch, launches) {
        total_ns += duration_of(launch, gpu).ns;
        bytes += launch->repeats * launch->buffer_bytes;
        count += launch->repeats;
        if (!longest || duration_of(launch, gpu).ns > duration_of(longest, gpu).ns)
            longest = launch;
    }
    Advice best = {0};
    for (Change change = CHANGE_SHARE_WORK; longest && change < CHANGE_FEWER_PASSES; change++) {
        const Advice step = try_change(launches, change, total_ns, gpu);
        best = step.gain > fmax(best.gain, 1) ? step : best;
    }
    /* Doing the short steps of a sort or a scan in local memory spares about a third of its passes.
     */
    const double passes = bytes / least_bytes, gain = passes < 10 ? 1 : passes < 100 ? 1.3 : 2;
    if (longest && count > 2 && gain > fmax(best.gain, 1)) {
        best = (Advice){CHANGE_FEWER_PASSES, .line = longest->code->kernel->line, .gain = gain,
                        .amount = round(passes)};
        SET_TEXT(best.kernel, longest->code->kernel->name);
    }
    return best;
}
