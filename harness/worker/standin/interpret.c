#include "worker/standin/interpret.h"

#include <stdio.h>

#include "record/record.h"
#include "vgpu/launch.h"

GRecMutex backend_mutex;

void backend_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *lacked = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fflush(NULL);
    dprintf(STDERR_FILENO, "\n" RECORD_UNSUPPORTED_LINE "%s\n", lacked);
    _exit(RECORD_UNSUPPORTED_STATUS);
}

/* One machine serves every launch, since making one costs more than a small launch does. */
static Machine machine;
static clg_plan plan;
static Storage storage;

static void start_machine(void)
{
    if (storage.plan)
        return;
    storage = storage_new(&plan);
    machine = machine_new(0);
    machine.work_limit = G_MAXUINT64;
    machine.is_unchecked = true;
}

RunEnding interpret(const Kernel *kernel, const clg_step *step, Span *spans, guint count,
                    GString *printed)
{
    start_machine();
    machine.ending = RUN_FINISHED;
    machine.clock = 0;
    g_string_truncate(machine.printed, 0);
    plan.buffer_count = count;
    for (guint i = 0; i < count; i++) {
        storage.buffers[i] = (Memory){.data = spans[i].data, .bytes = spans[i].bytes};
        storage.roles[i] = BUFFER_DATA;
    }
    g_autofree guint64 *edges = g_new0(guint64, kernel->edges->len);
    Reach reach = {.edges = edges};
    if (launch_begin(&machine, &storage, kernel, step, &reach))
        launch_run_all(&machine);
    launch_end(&machine);
    if (machine.ending == RUN_UNSUPPORTED)
        backend_give_up("%s, in the kernel %s", machine.stop.element, kernel->name);
    for (guint i = 0; i < count; i++)
        spans[i].is_written = storage.buffers[i].is_written;
    g_string_append_len(printed, machine.printed->str, machine.printed->len);
    return machine.ending;
}

bool interpret_keeps_state(const Kernel *kernel)
{
    const GArray *variables = kernel->program->variables;
    for (guint i = 0; i < variables->len; i++)
        if (g_array_index(variables, Variable, i).space == SPACE_GLOBAL)
            return true;
    return false;
}

void backend_check_parameters(const Kernel *kernel)
{
    if (kernel->parameters->len > CLG_MAX_ARGUMENTS)
        backend_give_up("more than %d parameters, in the kernel %s", CLG_MAX_ARGUMENTS,
                        kernel->name);
    for (guint i = 0; i < kernel->parameters->len; i++) {
        const Parameter *parameter = &g_array_index(kernel->parameters, Parameter, i);
        if (!parameter->is_pointer && !parameter->value_bytes)
            backend_give_up("a parameter of type %s, in the kernel %s", parameter->type,
                            kernel->name);
    }
}

guint64 backend_kernel_bytes(const Kernel *kernel, Space space)
{
    guint64 bytes = 0;
    for (guint i = 0; i < kernel->objects->len; i++) {
        const guint index = g_array_index(kernel->objects, guint, i) - FIRST_VARIABLE_OBJECT;
        const Variable *variable = &g_array_index(kernel->program->variables, Variable, index);
        bytes += variable->space == space ? variable->bytes : 0;
    }
    return bytes;
}
