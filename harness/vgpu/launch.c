#include "vgpu/launch.h"

#include <string.h>

#include "vgpu/group.h"
#include "vgpu/memory.h"
#include "vgpu/tally.h"

enum {
    /* A GPU starts its groups roughly in order, so the order is changed only within this many. */
    ORDER_WINDOW = 32,
    INTERLEAVED_GROUPS = 4,
    MAX_RESIDENT_GROUPS = 32 * GPU_UNITS,
    MAX_RESIDENT_BYTES = 400 << 20,
    OBJECT_ALIGNMENT = 16,
};

/* Gives the object its place in local or private memory. */
static void place_object(Object *object, guint64 *used)
{
    const guint64 alignment = object->bytes < OBJECT_ALIGNMENT ? sizeof(guint32) : OBJECT_ALIGNMENT;
    object->offset = clg_pieces(*used, alignment) * alignment;
    *used = MIN(object->offset + clg_pieces(object->bytes, 4) * 4, G_MAXINT64);
}

static void add_arguments(Launch *launch, Storage *storage)
{
    for (guint i = 0; i < storage->plan->buffer_count; i++)
        launch->objects[FIRST_BUFFER_OBJECT + i] =
            (Object){.name = storage->plan->buffers[i].name,
                     .space = SPACE_GLOBAL,
                     .bytes = storage->buffers[i].bytes,
                     .element_bytes = sizeof(guint32),
                     .memory = &storage->buffers[i],
                     .is_buffer = true,
                     .is_unwritten = true,
                     .is_input = storage->roles[i] == BUFFER_INPUT};
    for (guint i = launch->step->argument_count; i-- > 0;) {
        const clg_argument *argument = &launch->step->arguments[i];
        const Parameter *parameter = &g_array_index(launch->kernel->parameters, Parameter, i);
        if (argument->kind != CLG_BUFFER && argument->kind != CLG_LOCAL)
            continue;
        Object *object =
            &launch->objects[argument->kind == CLG_LOCAL ? FIRST_ARGUMENT_OBJECT + i
                                                         : FIRST_BUFFER_OBJECT + argument->value];
        object->name = parameter->name;
        object->element_bytes = parameter->element_bytes;
        object->is_unwritten &= launch->kernel->unwritten_parameters >> i & 1;
        if (argument->kind == CLG_LOCAL) {
            object->space = SPACE_LOCAL;
            object->bytes = argument->value;
            place_object(object, &launch->local_bytes);
        }
    }
}

static Memory *variable_memory(Storage *storage, const Program *program, const Variable *variable)
{
    Memory *memory = g_hash_table_lookup(storage->variables, variable);
    if (memory)
        return memory;
    memory = g_new(Memory, 1);
    *memory = (Memory){.data = variable->initial, .bytes = variable->bytes};
    if (variable->space == SPACE_GLOBAL) {
        memory_init(memory, variable->bytes, CONTENT_DATA, true);
        memcpy(memory->data, variable->initial, variable->bytes);
        memory_add_records(memory, program->smallest_access[SPACE_GLOBAL], true);
    }
    g_hash_table_insert(storage->variables, (void *)variable, memory);
    return memory;
}

/* The program's own data is always there, since one table may point to another. */
static void add_variables(Launch *launch, Storage *storage)
{
    const Program *program = launch->kernel->program;
    g_autofree bool *is_used = g_new0(bool, launch->object_count);
    for (guint i = 0; i < launch->kernel->objects->len; i++)
        is_used[g_array_index(launch->kernel->objects, guint, i)] = true;
    for (guint i = 0; i < program->variables->len; i++) {
        const Variable *variable = &g_array_index(program->variables, Variable, i);
        Object *object = &launch->objects[FIRST_VARIABLE_OBJECT + i];
        if (!is_used[FIRST_VARIABLE_OBJECT + i] && !variable->initial)
            continue;
        *object = (Object){.name = variable->name,
                           .space = variable->space,
                           .bytes = variable->bytes,
                           .element_bytes = variable->element_bytes,
                           .row_length = variable->row_length,
                           .is_lone = variable->is_lone};
        if (variable->initial)
            object->memory = variable_memory(storage, program, variable);
        else
            place_object(object, variable->space == SPACE_LOCAL ? &launch->local_bytes
                                                                : &launch->private_bytes);
    }
}

static bool is_within(Machine *machine, RunEnding ending, double amount, double limit)
{
    if (amount <= limit)
        return true;
    machine_stop(machine, ending, machine->launch.kernel->line);
    machine->stop.index = amount;
    machine->stop.length = limit;
    return false;
}

bool launch_begin(Machine *machine, Storage *storage, const Kernel *kernel, const clg_step *step,
                  Reach *reach)
{
    const guint64 *global = step->global.size, *local = step->local.size;
    const double items = (double)local[0] * local[1] * local[2];
    if (!g_hash_table_contains(machine->known_origins, kernel))
        g_hash_table_insert(machine->known_origins, (void *)kernel,
                            g_new0(guint16, kernel->code->len));
    Launch *launch = &machine->launch;
    *launch = (Launch){
        .kernel = kernel,
        .step = step,
        .groups = {global[0] / local[0], global[1] / local[1], global[2] / local[2]},
        .dimensions = global[2] > 1   ? 3
                      : global[1] > 1 ? 2
                                      : 1,
        .group_items = MIN(items, GPU_MAX_GROUP_ITEMS),
        .object_count = FIRST_VARIABLE_OBJECT + kernel->program->variables->len,
        .first_tick = machine->clock + 1,
        .reach = reach,
        .origins = g_hash_table_lookup(machine->known_origins, kernel),
        .contentions = g_new0(guint32, kernel->code->len),
        .heard = g_hash_table_new(NULL, NULL),
    };
    launch->warp_count = clg_pieces(launch->group_items, WARP_LANES);
    launch->objects = g_new0(Object, launch->object_count);
    add_variables(launch, storage);
    add_arguments(launch, storage);
    reach->launches++;
    machine->work += group_bytes(launch) / sizeof(Lanes) + launch->object_count;
    return is_within(machine, RUN_LARGE_GROUP, items, GPU_MAX_GROUP_ITEMS) &&
           is_within(machine, RUN_LARGE_GROUP, local[2], GPU_MAX_GROUP_DEPTH) &&
           is_within(machine, RUN_LARGE_LOCAL, launch->local_bytes, GPU_LOCAL_BYTES) &&
           is_within(machine, RUN_LARGE_PRIVATE, launch->private_bytes, GPU_PRIVATE_BYTES);
}

static guint64 argument_value(const Launch *launch, guint index)
{
    const clg_argument *argument = &launch->step->arguments[index];
    const Scalar type = g_array_index(launch->kernel->parameters, Parameter, index).scalar;
    if (argument->kind == CLG_BUFFER)
        return pointer_to_object(FIRST_BUFFER_OBJECT + argument->value) + argument->offset;
    if (argument->kind == CLG_LOCAL)
        return pointer_to_object(FIRST_ARGUMENT_OBJECT + index);
    return argument->kind == CLG_REAL
               ? scalar_from_real(type, scalar_to_real(SCALAR_REAL(32), argument->value))
               : argument->value;
}

Group *launch_new_group(const Machine *machine)
{
    ArgumentBytes arguments[CLG_MAX_ARGUMENTS];
    for (guint i = 0; i < machine->launch.step->argument_count; i++) {
        arguments[i] = argument_bytes(&machine->launch.step->arguments[i]);
        arguments[i].words[0] = argument_value(&machine->launch, i);
    }
    return group_new(machine, arguments);
}

static guint64 group_count(const Launch *launch)
{
    return launch->groups[0] * launch->groups[1] * launch->groups[2];
}

/* The groups that are running come first in the list, and spare ones after them. */
typedef struct {
    GPtrArray *groups;
    guint running;
    guint64 turn, started;
} Schedule;

static void start_groups(Machine *machine, Schedule *schedule, guint wanted)
{
    const guint64 count = group_count(&machine->launch);
    for (; schedule->running < wanted && schedule->started < count; schedule->turn++) {
        const guint64 index = schedule->turn ^ (machine->order % ORDER_WINDOW);
        if (index >= count)
            continue;
        if (schedule->running == schedule->groups->len)
            g_ptr_array_add(schedule->groups, launch_new_group(machine));
        group_start(machine, schedule->groups->pdata[schedule->running++], index);
        schedule->started++;
    }
}

/* Groups run one after another, unless all that are running wait for one that has not started. */
void launch_run_all(Machine *machine)
{
    const Launch *launch = &machine->launch;
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    Schedule schedule = {.groups = groups};
    const guint most = CLAMP(MAX_RESIDENT_BYTES / (group_bytes(launch) + 16 * launch->local_bytes),
                             1, MAX_RESIDENT_GROUPS);
    const guint usual = machine->order == ORDER_FORWARD ? 1 : MIN(INTERLEAVED_GROUPS, most);
    for (start_groups(machine, &schedule, usual);
         schedule.running && machine->ending == RUN_FINISHED;) {
        const guint64 changes = launch->changes;
        const guint before = schedule.running;
        for (guint i = 0; i < schedule.running;) {
            if (!group_run(machine, groups->pdata[i])) {
                i++;
                continue;
            }
            g_ptr_array_add(groups, g_ptr_array_remove_index(groups, i));
            schedule.running--;
        }
        const bool is_stuck = changes == launch->changes && before == schedule.running;
        start_groups(machine, &schedule, is_stuck ? MIN(2 * before, most) : usual);
    }
    for (guint i = 0; i < groups->len; i++)
        group_free(launch, groups->pdata[i]);
}

static int compare_indices(const void *left, const void *right)
{
    const guint64 a = *(const guint64 *)left, b = *(const guint64 *)right;
    return (a > b) - (a < b);
}

/* Neighbours are among them, since those are the likeliest to race. */
static guint choose_sample(const Launch *launch, guint64 *chosen)
{
    const guint64 count = group_count(launch), row = launch->groups[0];
    const guint64 middle = count / row / 2 * row + row / 2;
    guint64 wanted[] = {0, 1, row - 1, middle, middle + 1, count - row, count - 2, count - 1};
    qsort(wanted, G_N_ELEMENTS(wanted), sizeof *wanted, compare_indices);
    guint used = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (wanted[i] < count && (i == 0 || wanted[i] != wanted[i - 1]))
            chosen[used++] = wanted[i];
    return used;
}

void launch_run_sample(Machine *machine, double launches, guint64 work_each)
{
    guint64 chosen[8];
    const guint count = choose_sample(&machine->launch, chosen);
    const guint64 limit = machine->work_limit;
    Group *group = launch_new_group(machine);
    if (machine->tally)
        tally_set_weight(machine->tally, launches * group_count(&machine->launch) / count);
    for (guint i = 0; i < count && machine->ending == RUN_FINISHED; i++) {
        machine->work_limit = machine->work + work_each;
        group_start(machine, group, chosen[i]);
        while (!group_run(machine, group))
            continue;
        if (machine->ending == RUN_OVER_WORK)
            machine->ending = RUN_FINISHED;
    }
    machine->work_limit = limit;
    group_free(&machine->launch, group);
}

void launch_end(Machine *machine)
{
    g_clear_pointer(&machine->launch.objects, g_free);
    g_clear_pointer(&machine->launch.contentions, g_free);
    g_clear_pointer(&machine->launch.heard, g_hash_table_unref);
    machine->has_guessed |= machine->launch.is_guessing;
    machine->launch.is_guessing = false;
    machine->is_muted |= machine->findings->len;
}
