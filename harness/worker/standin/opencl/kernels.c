/* Kernels, their arguments and their launches. */
#include "job/argument.h"
#include "worker/standin/opencl/driver.h"

enum {
    USUAL_GROUP_ITEMS = 256,
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
struct _cl_kernel {
    Handle handle;
    cl_program program;
    const Kernel *code;
    clg_argument arguments[CLG_MAX_ARGUMENTS]; /* Of no kind until they are set. */
    cl_mem buffers[CLG_MAX_ARGUMENTS];
};

static cl_int check_built(cl_program program)
{
    if (!handle_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->compiled && program->compiled->program ? CL_SUCCESS
                                                           : CL_INVALID_PROGRAM_EXECUTABLE;
}

static cl_kernel kernel_new(cl_program program, const Kernel *code, cl_int *status)
{
    cl_kernel kernel = handle_new(KIND_KERNEL, sizeof *kernel, program->handle.context, status);
    kernel->program = program;
    kernel->code = code;
    return kernel;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    if (check_built(program) != CL_SUCCESS || !name)
        return handle_refuse(status, check_built(program) ?: CL_INVALID_VALUE);
    const GPtrArray *kernels = program->compiled->program->kernels;
    for (guint i = 0; i < kernels->len; i++)
        if (g_str_equal(((Kernel *)kernels->pdata[i])->name, name))
            return kernel_new(program, kernels->pdata[i], status);
    return handle_refuse(status, CL_INVALID_KERNEL_NAME);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *made, cl_uint *count)
{
    if (check_built(program) != CL_SUCCESS)
        return check_built(program);
    const GPtrArray *kernels = program->compiled->program->kernels;
    if (made && room < kernels->len)
        return CL_INVALID_VALUE;
    for (guint i = 0; made && i < kernels->len; i++)
        made[i] = kernel_new(program, kernels->pdata[i], NULL);
    if (count)
        *count = kernels->len;
    return CL_SUCCESS;
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status)
{
    if (!handle_is(kernel, KIND_KERNEL))
        return handle_refuse(status, CL_INVALID_KERNEL);
    cl_kernel copy = kernel_new(kernel->program, kernel->code, status);
    *copy = *kernel;
    copy->handle.references = 1;
    return copy;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    cl_mem memory = NULL;
    if (bytes != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&memory, value, bytes);
    if (memory && !handle_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    kernel->arguments[index] = (clg_argument){.kind = CLG_INTEGER};
    kernel->buffers[index] = memory;
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    if (!handle_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->code->parameters->len)
        return CL_INVALID_ARG_INDEX;
    backend_check_parameters(kernel->code);
    const Parameter *parameter = &g_array_index(kernel->code->parameters, Parameter, index);
    if (parameter->is_pointer && parameter->space != SPACE_LOCAL)
        return set_buffer(kernel, index, bytes, value);
    if (parameter->is_pointer == (value != NULL))
        return CL_INVALID_ARG_VALUE;
    if (value ? bytes != parameter->value_bytes : !bytes)
        return CL_INVALID_ARG_SIZE;
    kernel->arguments[index] = value ? argument_from_bytes(value, bytes)
                                     : (clg_argument){.kind = CLG_LOCAL, .value = bytes};
    return CL_SUCCESS;
}

static cl_int take_arguments(Invocation *invocation, cl_kernel kernel)
{
    backend_check_parameters(kernel->code);
    invocation->step.argument_count = kernel->code->parameters->len;
    for (guint i = 0; i < invocation->step.argument_count; i++) {
        cl_mem memory = kernel->buffers[i];
        if (!kernel->arguments[i].kind)
            return CL_INVALID_KERNEL_ARGS;
        if (memory && !handle_is(memory, KIND_MEMORY))
            return CL_INVALID_MEM_OBJECT;
        invocation->step.arguments[i] =
            memory ? invocation_add_buffer(invocation, memory->buffer, memory->offset)
                   : kernel->arguments[i];
    }
    return CL_SUCCESS;
}

static guint64 largest_divisor(guint64 number, guint64 most)
{
    while (number % most)
        most--;
    return most;
}

static cl_int take_range(clg_step *step, const Kernel *code, cl_uint dimensions,
                         const size_t *offset, const size_t *global, const size_t *local)
{
    static const guint64 most[] = {GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_DEPTH};
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!global)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    double items = 1;
    bool is_too_long = false;
    for (guint axis = 0; axis < 3; axis++) {
        const bool is_given = axis < dimensions;
        const guint64 size = is_given ? global[axis] : 1, required = code->required_group[axis];
        const guint64 room = CLAMP(USUAL_GROUP_ITEMS / items, 1, most[axis]);
        const guint64 group = !is_given ? 1
                              : local   ? local[axis]
                                        : required ?: largest_divisor(size, room);
        if (!group || size % group || (required && group != required))
            return CL_INVALID_WORK_GROUP_SIZE;
        items *= group;
        is_too_long |= group > most[axis];
        step->global.size[axis] = size;
        step->local.size[axis] = group;
        step->offset.size[axis] = is_given && offset ? offset[axis] : 0;
    }
    return items > GPU_MAX_GROUP_ITEMS ? CL_INVALID_WORK_GROUP_SIZE
           : is_too_long               ? CL_INVALID_WORK_ITEM_SIZE
                                       : CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    cl_int status = command_check(queue, wait_count, wait_list);
    if (status != CL_SUCCESS || !handle_is(kernel, KIND_KERNEL))
        return status ?: CL_INVALID_KERNEL;
    if (kernel->handle.context != queue->handle.context)
        return CL_INVALID_CONTEXT;
    Invocation invocation = {.kernel = kernel->code, .step.kind = CLG_LAUNCH};
    status = take_arguments(&invocation, kernel)
                 ?: take_range(&invocation.step, kernel->code, dimensions, offset, global, local);
    if (status != CL_SUCCESS)
        return status;
    const guint64 *size = invocation.step.global.size, items = size[0] * size[1] * size[2];
    if (items && backend_launch(&invocation) != RUN_FINISHED)
        return CL_OUT_OF_RESOURCES;
    return command_finish(queue, CL_COMMAND_NDRANGE_KERNEL, items, event);
}

static cl_int launch_one(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS)
{
    const size_t one = 1;
    return launch(queue, kernel, 1, NULL, &one, &one, EVENTS);
}

static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info name, REPLY_PARAMETERS)
{
    if (!handle_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return REPLY_TEXT(kernel->code->name);
    case CL_KERNEL_NUM_ARGS:
        return REPLY_WITH(cl_uint, kernel->code->parameters->len);
    case CL_KERNEL_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, kernel->handle.references);
    case CL_KERNEL_CONTEXT:
        return REPLY_WITH(cl_context, kernel->handle.context);
    case CL_KERNEL_PROGRAM:
        return REPLY_WITH(cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return REPLY_TEXT("");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device G_GNUC_UNUSED,
                             cl_kernel_work_group_info name, REPLY_PARAMETERS)
{
    if (!handle_is(kernel, KIND_KERNEL))
        return CL_INVALID_KERNEL;
    const guint64 *group = kernel->code->required_group;
    cl_ulong local_bytes = backend_kernel_bytes(kernel->code, SPACE_LOCAL);
    for (guint i = 0; i < CLG_MAX_ARGUMENTS; i++)
        local_bytes += kernel->arguments[i].kind == CLG_LOCAL ? kernel->arguments[i].value : 0;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return REPLY_WITH(size_t, GPU_MAX_GROUP_ITEMS);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return REPLY_WITH(size_t, group[0], group[1], group[2]);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return REPLY_WITH(cl_ulong, local_bytes);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return REPLY_WITH(size_t, WARP_LANES);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return REPLY_WITH(cl_ulong, backend_kernel_bytes(kernel->code, SPACE_PRIVATE));
    default:
        return CL_INVALID_VALUE;
    }
}

void kernels_install(cl_icd_dispatch *table)
{
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clCloneKernel = clone_kernel;
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueTask = launch_one;
    table->clGetKernelInfo = get_kernel_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
}
