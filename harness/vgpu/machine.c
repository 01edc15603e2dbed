#include "vgpu/machine.h"

#include <sys/mman.h>

#include "vgpu/memory.h"

enum {
    LEAST_TICKS = 1 << 17,
};

Machine machine_new(guint64 work_limit)
{
    Machine machine = {.work_limit = work_limit,
                       .findings = g_array_new(false, false, sizeof(Finding)),
                       .tick_room = MAX(work_limit / WORK_OF_TICK, LEAST_TICKS),
                       .origins = g_ptr_array_new_with_free_func(g_free),
                       .known_origins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .printed = g_string_new(NULL)};
    machine.ticks = memory_reserve(machine.tick_room * sizeof(Tick), false);
    return machine;
}

void machine_clear(Machine *machine)
{
    munmap(machine->ticks, machine->tick_room * sizeof(Tick));
    g_array_unref(machine->findings);
    g_ptr_array_unref(machine->origins);
    g_hash_table_unref(machine->known_origins);
    g_string_free(machine->printed, true);
}

guint32 machine_tick(Machine *machine, const Group *group)
{
    machine->work += WORK_OF_TICK;
    /* With no checks, no old tick is needed. */
    if (machine->is_unchecked &&
        machine->clock + 1 - machine->launch.first_tick == machine->tick_room)
        machine->clock = machine->launch.first_tick - 1;
    if (machine->clock + 1 - machine->launch.first_tick < machine->tick_room)
        *machine_tick_at(machine, ++machine->clock) = (Tick){.group = group->index};
    else
        machine_stop(machine, RUN_OVER_WORK, machine->launch.kernel->line);
    return machine->clock;
}

void machine_stop(Machine *machine, RunEnding ending, guint line)
{
    if (machine->ending != RUN_FINISHED)
        return;
    machine->ending = ending;
    machine->stop.line = line;
    g_strlcpy(machine->stop.kernel, machine->launch.kernel->name, FINDING_TEXT);
}

void machine_group_id(const Launch *launch, guint64 index, guint64 id[3])
{
    for (int axis = 0; axis < 3; index /= launch->groups[axis++])
        id[axis] = index % launch->groups[axis];
}

void machine_global_id(const Launch *launch, guint64 group, guint item, guint64 id[3])
{
    const guint64 *size = launch->step->local.size;
    machine_group_id(launch, group, id);
    for (int axis = 0; axis < 3; item /= size[axis++])
        id[axis] = launch->step->offset.size[axis] + id[axis] * size[axis] + item % size[axis];
}
