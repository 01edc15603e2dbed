/* Launches. nvcc turns kernel<<<...>>>(...) into a push of the configuration on the student's line,
 * then a pop and a launch in a function of its own. The call is recorded as made at the push. */
#include "job/argument.h"
#include "worker/standin/cuda/runtime.h"

typedef struct {
    Call call;
    Dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} Configuration;

/* An argument may itself launch a kernel. */
static _Thread_local GSList *pushed;

static bool fits(Dim3 size, unsigned x, unsigned y, unsigned z)
{
    return size.x - 1 < x && size.y - 1 < y && size.z - 1 < z;
}

/* A pointer that leads nowhere is passed as NULL. */
static clg_argument take_pointer(Invocation *invocation, const Call *cause, Record *record,
                                 const Parameter *parameter)
{
    const char *pointer = GSIZE_TO_POINTER(record->argument.bits[0]);
    Allocation *allocation = memory_find(pointer);
    if (strstr(parameter->type, "**") || (allocation && allocation->kind == MEMORY_PINNED) ||
        (!allocation && memory_is_device_address((uintptr_t)pointer)))
        backend_give_up("the pointer that the kernel %s gets as %s", invocation->kernel->name,
                        parameter->name);
    record->argument.bits[0] = allocation ? (uintptr_t)allocation->start : 0;
    if (!allocation)
        return (clg_argument){.kind = CLG_INTEGER};
    memory_lend(cause, allocation);
    record->argument.offset = pointer - allocation->start;
    return invocation_add_buffer(invocation, allocation->buffer, record->argument.offset);
}

static void take_arguments(Invocation *invocation, Function *function, const Configuration *setup,
                           void **values)
{
    const GArray *parameters = function->code->parameters;
    invocation->step.argument_count = parameters->len;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        Call setting = cuda_implied(&setup->call, RECORD_SET_ARGUMENT, function);
        typeof(setting.record.argument) *given = &setting.record.argument;
        given->index = i;
        given->is_null = parameter->space == SPACE_LOCAL;
        given->bytes = given->is_null          ? MAX(setup->shared_bytes, 1)
                       : parameter->is_pointer ? sizeof(void *)
                                               : parameter->value_bytes;
        if (!given->is_null)
            memcpy(given->bits, values[i], given->bytes);
        invocation->step.arguments[i] =
            given->is_null ? (clg_argument){.kind = CLG_LOCAL, .value = given->bytes}
            : parameter->is_pointer
                ? take_pointer(invocation, &setup->call, &setting.record, parameter)
                : argument_from_bytes(given->bits, given->bytes);
        if (memcmp(given, &function->arguments[i].argument, sizeof *given) != 0)
            cuda_record(&setting, NULL);
        function->arguments[i] = setting.record;
    }
}

static CudaError launch(Configuration *setup, const void *host_function, void **values)
{
    BACKEND_LOCKED;
    Call *call = &setup->call;
    if (!call->is_real)
        return cuda_end(call);
    Function *function = modules_find(call, host_function);
    call->record.object = (uintptr_t)function;
    Invocation invocation = {.kernel = function ? function->code : NULL, .step.kind = CLG_LAUNCH};
    const Dim3 grid = setup->grid, block = setup->block;
    const guint64 blocks[] = {grid.x, grid.y, grid.z}, threads[] = {block.x, block.y, block.z};
    guint64 *global = invocation.step.global.size;
    for (int axis = 0; axis < 3; axis++) {
        call->record.launch.global[axis] = global[axis] = blocks[axis] * threads[axis];
        call->record.launch.local[axis] = invocation.step.local.size[axis] = threads[axis];
    }
    cuda_require(call, function, CUDA_INVALID_FUNCTION);
    cuda_require(call,
                 fits(grid, G_MAXINT32, G_MAXUINT16, G_MAXUINT16) &&
                     fits(block, GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_DEPTH) &&
                     threads[0] * threads[1] * threads[2] <= GPU_MAX_GROUP_ITEMS,
                 CUDA_INVALID_CONFIGURATION);
    cuda_require(call, setup->shared_bytes <= GPU_LOCAL_BYTES, CUDA_INVALID_VALUE);
    if (cuda_require(call, streams_is_valid(setup->stream), CUDA_INVALID_HANDLE) && function) {
        take_arguments(&invocation, function, setup, values);
        cuda_require(call, backend_launch(&invocation) == RUN_FINISHED, CUDA_INVALID_VALUE);
        backend_advance_clock(global[0] * global[1] * global[2]);
    }
    return cuda_end(call);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): nvcc's code calls these. */
EXPORTED unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes,
                                              void *stream)
{
    const Configuration setup = {cuda_begin(RECORD_LAUNCH, CUDA_cudaLaunchKernel, NULL), grid,
                                 block, shared_bytes, stream};
    pushed = g_slist_prepend(pushed, g_memdup2(&setup, sizeof setup));
    return 0;
}

/* The launch that follows takes it off the list. */
EXPORTED CudaError __cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *shared_bytes,
                                              void **stream)
{
    if (!pushed)
        return cuda_result(CUDA_INVALID_CONFIGURATION);
    const Configuration *setup = pushed->data;
    *grid = setup->grid;
    *block = setup->block;
    *shared_bytes = setup->shared_bytes;
    *stream = setup->stream;
    return CUDA_OK;
}

EXPORTED CudaError __cudaGetKernel(const void **handle, const void *host_function)
{
    *handle = host_function;
    return CUDA_OK;
}

EXPORTED CudaError cudaLaunchKernel(const void *host_function, Dim3 grid, Dim3 block, void **values,
                                    size_t shared_bytes, void *stream)
{
    if (!pushed)
        __cudaPushCallConfiguration(grid, block, shared_bytes, stream);
    g_autofree Configuration *setup = pushed->data;
    pushed = g_slist_delete_link(pushed, pushed);
    return launch(setup, host_function, values);
}
ALSO_NAMED(cudaLaunchKernel_ptsz, cudaLaunchKernel);
ALSO_NAMED(__cudaLaunchKernel, cudaLaunchKernel);
ALSO_NAMED(__cudaLaunchKernel_ptsz, cudaLaunchKernel);
/* NOLINTEND(bugprone-reserved-identifier) */

/* A GPU gives a block more shared memory when it is asked to, and the virtual GPU cannot. */
EXPORTED CudaError cudaFuncSetAttribute(const void *function G_GNUC_UNUSED, int attribute,
                                        int value)
{
    enum {
        MAX_DYNAMIC_SHARED_BYTES = 8
    };
    if (attribute == MAX_DYNAMIC_SHARED_BYTES && value > GPU_LOCAL_BYTES)
        backend_give_up("more than %d KiB of shared memory", GPU_LOCAL_BYTES >> 10);
    return CUDA_OK;
}
