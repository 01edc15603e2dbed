#include "vgpu/group.h"

#include <string.h>
#include <sys/mman.h>

#include "vgpu/collective.h"
#include "vgpu/memory.h"
#include "vgpu/report.h"
#include "vgpu/tally.h"
#include "vgpu/warp.h"

static size_t private_words(const Launch *launch)
{
    return launch->private_bytes / sizeof(guint32) + 1;
}

/* Lays a warp's arrays out from that place on, and returns where they end. */
static size_t lay_out(const Launch *launch, Warp *warp, size_t at)
{
    const size_t registers = launch->kernel->register_count, words = private_words(launch);
    const struct {
        void *array;
        size_t bytes;
    } parts[] = {
        {&warp->registers, registers * sizeof *warp->registers},
        {&warp->words, (words + 1) * sizeof *warp->words},
        {&warp->unset, registers * sizeof *warp->unset},
        {&warp->origins, registers * sizeof *warp->origins},
        {&warp->unset_bits, registers * sizeof *warp->unset_bits},
        {&warp->set_bytes, words * sizeof(guint32) * sizeof *warp->set_bytes},
        {&warp->word_origins, words * sizeof *warp->word_origins},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        memcpy(parts[i].array, &at, sizeof at);
        at += clg_pieces(parts[i].bytes, sizeof(Lanes)) * sizeof(Lanes);
    }
    return at;
}

size_t group_bytes(const Launch *launch)
{
    Warp unused;
    return launch->warp_count *
           (clg_pieces(sizeof(Warp), sizeof(Lanes)) * sizeof(Lanes) + lay_out(launch, &unused, 0));
}

static void prepare_warp(const Launch *launch, Warp *warp, const ArgumentBytes *arguments)
{
    const Kernel *kernel = launch->kernel;
    warp->members = scalar_mask(MIN(launch->group_items - warp->first_item, WARP_LANES));
    for (guint lane = 0; lane < WARP_LANES; lane++) {
        guint64 id[3];
        machine_global_id(launch, 0, warp->first_item + lane, id);
        for (int axis = 0; axis < 3; axis++)
            warp->local_ids[axis].u64[lane] = id[axis] - launch->step->offset.size[axis];
    }
    for (guint i = 0; i < kernel->constants->len; i++) {
        const Constant *constant = &g_array_index(kernel->constants, Constant, i);
        lanes_fill(&warp->registers[constant->place], constant->value, constant->is_wide);
    }
    for (guint i = 0; i < kernel->parameters->len; i++) {
        const Parameter *parameter = &g_array_index(kernel->parameters, Parameter, i);
        const guint bytes = parameter->is_compound ? parameter->scalar.bits / 8 : sizeof(guint64);
        for (guint part = 0; part < parameter->parts; part++) {
            guint64 bits = 0;
            memcpy(&bits, (const char *)&arguments[i] + (size_t)part * bytes, bytes);
            lanes_fill(&warp->registers[parameter->place + part], bits,
                       parameter->is_pointer || parameter->scalar.bits > 32);
        }
    }
}

Group *group_new(const Machine *machine, const ArgumentBytes *arguments)
{
    const Launch *launch = &machine->launch;
    Group *group = g_new0(Group, 1);
    group->copies = g_array_new(false, false, sizeof(PendingCopy));
    memory_init(&group->local, launch->local_bytes,
                machine->is_unchecked ? CONTENT_DATA : CONTENT_UNSET, true);
    if (!machine->is_unchecked)
        memory_add_records(&group->local, launch->kernel->program->smallest_access[SPACE_LOCAL],
                           true);
    group->warps = memory_reserve(group_bytes(launch), true);
    size_t at = (size_t)&group->warps[launch->warp_count];
    for (guint w = 0; w < launch->warp_count; w++) {
        Warp *warp = &group->warps[w];
        warp->group = group;
        warp->first_item = w * WARP_LANES;
        at = lay_out(launch, warp, at);
        prepare_warp(launch, warp, arguments);
    }
    return group;
}

void group_start(Machine *machine, Group *group, guint64 index)
{
    const Launch *launch = &machine->launch;
    group->index = index;
    machine_group_id(launch, index, group->id);
    const guint32 now = machine_tick(machine, group);
    group->first_tick = group->resumed_tick = group->last_barrier_tick = now;
    group->barrier_tick[0] = group->barrier_tick[1] = now;
    group->fenced_tick = group->released_tick = now;
    group->acquired_tick = group->last_barrier_pc = 0;
    g_array_set_size(group->copies, 0);
    if (group->local.states)
        memset(group->local.states, 0,
               (launch->local_bytes >> group->local.shift) * sizeof *group->local.states);
    /* So that a program that reads what it never wrote goes on as if it had written zeros. */
    const bool clears = machine->is_unchecked && !machine->observer;
    if (clears)
        memset(group->local.data, 0, launch->local_bytes);
    for (Warp *warp = group->warps; warp < group->warps + launch->warp_count; warp++) {
        if (clears)
            memset(warp->words, 0, private_words(launch) * sizeof *warp->words);
        warp->alive = warp->members;
        warp->paths[0] = (Path){.lanes = warp->members};
        warp->path_count = 1;
        warp->idle_polls = warp->pauses = warp->split_count = 0;
        memset(warp->set_bytes, 0, launch->private_bytes * sizeof *warp->set_bytes);
        memset(warp->word_origins, 0, private_words(launch) * sizeof *warp->word_origins);
    }
    machine->work += (launch->local_bytes / 8 + launch->private_bytes * launch->warp_count) / 32;
}

/* The earliest instruction at which lanes wait; negative when all have ended. */
static int earliest_wait(const Launch *launch, const Group *group)
{
    guint earliest = G_MAXUINT;
    for (const Warp *warp = group->warps; warp < group->warps + launch->warp_count; warp++)
        for (guint i = 0; i < warp->path_count; i++)
            earliest = MIN(earliest, warp->paths[i].pc);
    return (int)earliest;
}

/* Those who are there go on even if others are missing, so that the output can still be judged. */
static void meet(Machine *machine, Group *group, guint pc)
{
    LaneMask lanes[MACHINE_MAX_WARPS];
    int present = -1, absent = -1, absent_pc = -1;
    for (guint w = 0; w < machine->launch.warp_count; w++) {
        Warp *warp = &group->warps[w];
        lanes[w] = warp_release(warp, pc);
        if (present < 0 && lanes[w])
            present = warp->first_item + __builtin_ctz(lanes[w]);
        /* In CUDA, a thread that has ended is not waited for. */
        const LaneMask awaited =
            machine->launch.kernel->program->is_cuda ? warp->alive : warp->members;
        if (absent < 0 && lanes[w] != awaited) {
            const guint lane = __builtin_ctz(awaited & ~lanes[w]);
            absent = warp->first_item + lane;
            absent_pc = warp_find_lane(warp, lane);
        }
    }
    if (absent >= 0)
        report_barrier(machine, group, pc, present, absent, absent_pc);
    collective_run(machine, &machine_code(machine)[pc], group->warps, lanes,
                   machine->launch.warp_count);
}

bool group_run(Machine *machine, Group *group)
{
    const Launch *launch = &machine->launch;
    if (machine_tick_at(machine, machine->clock)->group != group->index)
        group->resumed_tick = machine_tick(machine, group);
    const guint turns = machine->order == ORDER_FORWARD ? launch->warp_count : MACHINE_MAX_WARPS;
    for (int pc = 0; pc >= 0 && machine->ending == RUN_FINISHED;) {
        bool any_yielded = false;
        for (guint turn = 0; turn < turns; turn++)
            if ((turn ^ machine->order) < launch->warp_count)
                any_yielded |= warp_run(machine, &group->warps[turn ^ machine->order]);
        if (any_yielded && machine->ending == RUN_FINISHED)
            return false;
        if (machine->ending == RUN_FINISHED && (pc = earliest_wait(launch, group)) >= 0)
            meet(machine, group, pc);
    }
    if (group->copies->len && machine->ending == RUN_FINISHED)
        report_unawaited_copy(machine, group, g_array_index(group->copies, PendingCopy, 0).pc);
    if (machine->tally)
        tally_end_group(machine, group);
    return true;
}

void group_free(const Launch *launch, Group *group)
{
    munmap(group->warps, group_bytes(launch));
    memory_clear(&group->local);
    g_array_unref(group->copies);
    g_free(group);
}
