/* Runs a plan on a device. */
#include "job/argument.h"
#include "job/conversion.h"
#include "sandbox/process.h"
#include "sandbox/usage.h"
#include "task/region.h"
#include "worker/worker.h"

enum {
    WORTH_PINNING_BYTES = 4 << 20,
};

typedef struct {
    Region *region;  /* NULL for scratch. */
    cl_mem whole;    /* With the guard bands, where there are any. */
    cl_mem argument; /* What kernels get. */
    cl_mem pin;      /* Never used: it makes the driver lock host in memory, for quick copies. */
    void *host;      /* What whole is a copy of. */
    size_t bytes;    /* Of whole. */
} DeviceBuffer;

struct Execution {
    cl_command_queue queue;
    cl_ulong local_bytes; /* That the device has. */
    GHashTable *kernels;  /* Name -> cl_kernel. */
    clg_plan *plan;
    DeviceBuffer buffers[CLG_MAX_BUFFERS];
};

static void release_buffers(Execution *execution)
{
    for (DeviceBuffer *buffer = execution->buffers; buffer < execution->buffers + CLG_MAX_BUFFERS;
         buffer++) {
        if (buffer->argument && buffer->argument != buffer->whole)
            clReleaseMemObject(buffer->argument);
        if (buffer->whole)
            clReleaseMemObject(buffer->whole);
        if (buffer->pin)
            clReleaseMemObject(buffer->pin);
        if (buffer->region)
            region_free(buffer->region);
        *buffer = (DeviceBuffer){0};
    }
    g_clear_pointer(&execution->plan, g_free);
}

/* A CPU works in the region itself. A GPU gets a copy with the guard bands. */
static cl_int create_task_buffer(const Worker *worker, DeviceBuffer *buffer, size_t bytes)
{
    const size_t guard = worker->shares_memory ? 0 : REGION_GUARD_BYTES;
    buffer->host = (char *)buffer->region->data - guard;
    buffer->bytes = bytes + 2 * guard;
    cl_int status;
    buffer->argument = buffer->whole =
        clCreateBuffer(worker->context, worker->shares_memory ? CL_MEM_USE_HOST_PTR : 0,
                       buffer->bytes, worker->shares_memory ? buffer->host : NULL, &status);
    if (guard && status == CL_SUCCESS)
        buffer->argument = clCreateSubBuffer(buffer->whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                             &(cl_buffer_region){guard, bytes}, &status);
    if (guard && bytes >= WORTH_PINNING_BYTES)
        buffer->pin =
            clCreateBuffer(worker->context, CL_MEM_USE_HOST_PTR, buffer->bytes, buffer->host, NULL);
    return status;
}

/* Poisoned, so that no device hides a read of what was never written. */
static cl_int create_scratch(const Worker *worker, DeviceBuffer *buffer, size_t bytes)
{
    buffer->bytes = (bytes + 3) / 4 * 4 + REGION_GUARD_BYTES;
    cl_int status;
    buffer->argument = buffer->whole =
        clCreateBuffer(worker->context, 0, buffer->bytes, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    return clEnqueueFillBuffer(worker->execution->queue, buffer->whole, &(guint32){REGION_POISON},
                               sizeof(guint32), 0, buffer->bytes, 0, NULL, NULL);
}

bool execution_start(Worker *worker, GError **error)
{
    if (worker->execution)
        return true;
    worker->execution = g_new0(Execution, 1);
    worker->execution->kernels = g_hash_table_new(g_str_hash, g_str_equal);
    clGetDeviceInfo(worker->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong),
                    &worker->execution->local_bytes, NULL);
    cl_int status;
    worker->execution->queue =
        clCreateCommandQueue(worker->context, worker->device, CL_QUEUE_PROFILING_ENABLE, &status);
    return worker_check(status, "create a queue", error);
}

static bool execution_find_kernel(const Worker *worker, const char *name, GError **error)
{
    GHashTable *kernels = worker->execution->kernels;
    cl_int status = CL_INVALID_KERNEL_NAME;
    for (guint i = 0; i < worker->programs->len && !g_hash_table_contains(kernels, name); i++) {
        cl_kernel kernel = clCreateKernel(worker->programs->pdata[i], name, &status);
        if (kernel)
            g_hash_table_insert(kernels, g_strdup(name), kernel);
    }
    return g_hash_table_contains(kernels, name) || worker_check(status, "create a kernel", error);
}

bool operation_prepare(Worker *worker, const Message *request, Message *reply G_GNUC_UNUSED,
                       GError **error)
{
    if (!execution_start(worker, error))
        return false;
    Execution *execution = worker->execution;
    release_buffers(execution);
    const clg_plan *plan = execution->plan =
        g_memdup2(g_bytes_get_data(request->blob, NULL), g_bytes_get_size(request->blob));
    for (guint32 i = 0; i < plan->buffer_count; i++) {
        DeviceBuffer *buffer = &execution->buffers[i];
        const size_t bytes = plan->buffers[i].bytes;
        if (i < plan->task_buffer_count &&
            !(buffer->region = region_open(request->descriptors[i], bytes / 4, i, error)))
            return false;
        if (!worker_check(
                (buffer->region ? create_task_buffer : create_scratch)(worker, buffer, bytes),
                "create a buffer", error))
            return false;
    }
    for (guint i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == CLG_LAUNCH &&
            !execution_find_kernel(worker, plan->steps[i].kernel, error))
            return false;
    return worker_check(clFinish(execution->queue), "create a buffer", error);
}

static cl_int set_buffer_end(const DeviceBuffer *buffer, size_t offset, cl_kernel kernel,
                             cl_uint index, GPtrArray *parts)
{
    const size_t start = offset + (buffer->argument == buffer->whole ? 0 : REGION_GUARD_BYTES);
    cl_int status;
    cl_mem part = clCreateSubBuffer(buffer->whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){start, buffer->bytes - start}, &status);
    if (status != CL_SUCCESS)
        return status;
    g_ptr_array_add(parts, part);
    return clSetKernelArg(kernel, index, sizeof(cl_mem), &part);
}

static void release_part(void *part)
{
    clReleaseMemObject(part);
}

static cl_int set_argument(const Execution *execution, cl_kernel kernel, cl_uint index,
                           const clg_argument *argument)
{
    if (argument->kind == CLG_BUFFER)
        return clSetKernelArg(kernel, index, sizeof(cl_mem),
                              &execution->buffers[argument->value].argument);
    if (argument->kind == CLG_LOCAL)
        return clSetKernelArg(kernel, index, argument->value, NULL);
    const union {
        guint32 bits;
        float real;
    } narrow = {argument->value};
    if (argument->bytes <= sizeof narrow)
        return clSetKernelArg(kernel, index, argument->bytes, &narrow);
    if (argument->kind == CLG_REAL)
        return clSetKernelArg(kernel, index, sizeof(double), &(double){narrow.real});
    return clSetKernelArg(kernel, index, MIN(argument->bytes, sizeof(ArgumentBytes)),
                          argument_bytes(argument).words);
}

static cl_int execution_launch(const Execution *execution, const clg_step *step, cl_event *event)
{
    cl_kernel kernel = g_hash_table_lookup(execution->kernels, step->kernel);
    /* The driver keeps these for as long as the queued launch uses them. */
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(release_part);
    for (cl_uint i = 0; i < step->argument_count; i++) {
        const clg_argument *argument = &step->arguments[i];
        const cl_int status = argument->offset
                                  ? set_buffer_end(&execution->buffers[argument->value],
                                                   argument->offset, kernel, i, parts)
                                  : set_argument(execution, kernel, i, argument);
        if (status != CL_SUCCESS)
            return status;
    }
    /* POCL would abort rather than refuse. */
    cl_ulong local_bytes = 0;
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                             &local_bytes, NULL);
    if (local_bytes > execution->local_bytes)
        return CL_OUT_OF_RESOURCES;
    const guint64 *global = step->global.size, *local = step->local.size,
                  *offset = step->offset.size;
    const cl_uint dimensions = global[2] > 1 || offset[2] ? 3 : global[1] > 1 || offset[1] ? 2 : 1;
    return clEnqueueNDRangeKernel(execution->queue, kernel, dimensions,
                                  (size_t[]){offset[0], offset[1], offset[2]},
                                  (size_t[]){global[0], global[1], global[2]},
                                  (size_t[]){local[0], local[1], local[2]}, 0, NULL, event);
}

static cl_int convert(const Execution *execution, const clg_step *step, cl_event *event)
{
    const guint64 mode = step->arguments[2].value;
    const size_t bytes = conversion_target_bytes(mode, step->bytes);
    g_autofree void *source = g_malloc(step->bytes), *target = g_malloc(bytes);
    const cl_int status =
        clEnqueueReadBuffer(execution->queue, execution->buffers[step->arguments[1].value].argument,
                            true, step->from_offset, step->bytes, source, 0, NULL, NULL);
    if (status != CL_SUCCESS)
        return status;
    conversion_run(mode, target, source, step->bytes);
    return clEnqueueWriteBuffer(execution->queue,
                                execution->buffers[step->arguments[0].value].argument, true,
                                step->to_offset, bytes, target, 0, NULL, event);
}

static cl_int enqueue_step(const Execution *execution, const clg_step *step, cl_event *event)
{
    if (step->kind == CLG_LAUNCH)
        return execution_launch(execution, step, event);
    if (step->kind == CLG_CONVERT && !conversion_is_copy(step->arguments[2].value))
        return convert(execution, step, event);
    cl_mem to = execution->buffers[step->arguments[0].value].argument;
    if (step->kind == CLG_FILL)
        return clEnqueueFillBuffer(execution->queue, to, &(guint32){step->arguments[1].value},
                                   sizeof(guint32), step->to_offset, step->bytes, 0, NULL, event);
    return clEnqueueCopyBuffer(execution->queue,
                               execution->buffers[step->arguments[1].value].argument, to,
                               step->from_offset, step->to_offset, step->bytes, 0, NULL, event);
}

/* Where the device works in the region itself, this copies nothing. */
static cl_int synchronise(const Execution *execution, bool to_device)
{
    cl_int status = CL_SUCCESS;
    for (guint32 i = 0; i < execution->plan->task_buffer_count && status == CL_SUCCESS; i++) {
        const DeviceBuffer *buffer = &execution->buffers[i];
        status = to_device ? clEnqueueWriteBuffer(execution->queue, buffer->whole, false, 0,
                                                  buffer->bytes, buffer->host, 0, NULL, NULL)
                           : clEnqueueReadBuffer(execution->queue, buffer->whole, false, 0,
                                                 buffer->bytes, buffer->host, 0, NULL, NULL);
    }
    return status;
}

static bool blame_submission(cl_int status, bool was_refused, GError **error)
{
    if (status == CL_OUT_OF_HOST_MEMORY || status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return worker_check(status, "run", error);
    g_set_error(error, PROCESS_ERROR, was_refused ? PROCESS_OVER_DEVICE : PROCESS_CRASH, "%s (%d)",
                worker_status_name(status), status);
    return false;
}

static cl_ulong event_time(cl_event event, cl_profiling_info name)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, name, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

bool operation_run(Worker *worker, const Message *request G_GNUC_UNUSED, Message *reply,
                   GError **error)
{
    const Execution *execution = worker->execution;
    const guint count = execution->plan->step_count;
    if (!worker_check(synchronise(execution, true), "send the inputs to the device", error))
        return false;
    /* Conversions are the host's work, and are not timed. */
    const clg_step *steps = execution->plan->steps, *start = steps, *end = steps + count;
    for (const clg_step *step = steps; step < end && step->kind != CLG_LAUNCH; step++)
        start = step->kind == CLG_CONVERT ? step + 1 : start;
    while (start < end && end[-1].kind == CLG_CONVERT)
        end--;
    cl_event first = NULL, last = NULL;
    for (const clg_step *step = steps; step < steps + count; step++) {
        cl_event *event = step == start ? &first : step == end - 1 ? &last : NULL;
        const cl_int status = enqueue_step(execution, step, event);
        if (status != CL_SUCCESS)
            return blame_submission(status, true, error);
    }
    const cl_int status = synchronise(execution, false) ?: clFinish(execution->queue);
    if (status != CL_SUCCESS)
        return blame_submission(status, false, error);
    if (first) {
        const cl_ulong nanoseconds = event_time(last ?: first, CL_PROFILING_COMMAND_END) -
                                     event_time(first, CL_PROFILING_COMMAND_START);
        json_set_number(reply->json, "device_seconds", nanoseconds / 1e9);
        clReleaseEvent(first);
    }
    if (last)
        clReleaseEvent(last);
    return true;
}

/* Into memory that the device has never seen, so that no driver can skip the copy. */
bool operation_transfer(Worker *worker, const Message *request, Message *reply, GError **error)
{
    const Execution *execution = worker->execution;
    const DeviceBuffer *buffer = &execution->buffers[(int)json_number(request->json, "buffer", 0)];
    g_autofree char *target = region_private_memory(buffer->bytes);
    double best = G_MAXDOUBLE;
    for (int lap = 0; lap < 3; lap++) {
        const double start = usage_now();
        if (!worker_check(clEnqueueReadBuffer(execution->queue, buffer->whole, true, 0,
                                              buffer->bytes, target, 0, NULL, NULL),
                          "read a buffer", error))
            return false;
        best = MIN(best, usage_now() - start);
    }
    json_set_number(reply->json, "bytes_per_second", buffer->bytes / best);
    return true;
}
