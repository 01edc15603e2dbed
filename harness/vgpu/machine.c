#include "vgpu/machine.h"

guint32 machine_tick(Machine *machine, const Group *group)
{
    machine->work += WORK_OF_TICK;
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
        id[axis] = id[axis] * size[axis] + item % size[axis];
}
