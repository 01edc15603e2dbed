#include "vgpu/probe.h"

#include <string.h>

static void on_access(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes)
{
    if (!use->object->is_buffer)
        return;
    Probe *probe = (Probe *)use->machine->observer;
    guint64 *reached =
        &probe->reached[use->object - use->machine->launch.objects - FIRST_BUFFER_OBJECT];
    FOR_EACH_LANE (lane, lanes)
        *reached = MAX(*reached, offsets->u64[lane] + bytes);
}

Probe probe_new(void)
{
    return (Probe){.observer.access = on_access};
}

static bool converts_integers_and_reals(const Instruction *instruction)
{
    if (instruction->opcode == DO_CALL)
        return instruction->function.from.is_real != instruction->function.to.is_real;
    return instruction->opcode == DO_COMPUTE &&
           (instruction->operation == OP_FROM_SIGNED || instruction->operation == OP_FROM_UNSIGNED);
}

static bool is_constant(const Kernel *kernel, Register place)
{
    for (guint i = 0; i < kernel->constants->len; i++)
        if (g_array_index(kernel->constants, Constant, i).place == place)
            return true;
    return place == 0;
}

static bool has_untried_way(const Coverage *coverage, const Instruction *branch)
{
    return branch->opcode == DO_BRANCH &&
           coverage->was_taken[branch->edges[0]] != coverage->was_taken[branch->edges[1]] &&
           !is_constant(coverage->kernel, branch->a);
}

void probe_end_launch(Probe *probe, const Machine *machine, const clg_plan *plan,
                      const Coverage *coverage)
{
    probe->has_doubt |= machine->launch.is_guessing || !coverage->was_launched[false];
    for (guint i = 0; i < machine->launch.step->argument_count; i++) {
        const clg_argument *argument = &machine->launch.step->arguments[i];
        probe->has_doubt |= argument->kind == CLG_BUFFER &&
                            argument->value < plan->task_buffer_count &&
                            probe->reached[argument->value] < plan->buffers[argument->value].bytes;
    }
    const Instruction *code = kernel_code(coverage->kernel);
    for (const Instruction *at = code; at < code + coverage->kernel->code->len; at++)
        probe->has_doubt |= converts_integers_and_reals(at) || has_untried_way(coverage, at);
    memset(probe->reached, 0, sizeof probe->reached);
}
