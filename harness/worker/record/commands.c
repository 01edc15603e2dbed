/* The calls that queue commands and wait for them.
 *
 * A benchmark loop repeats one launch or read many times. A large command that equals the one
 * before it is recorded but not run. That is wrong for a kernel that builds on its own output, so
 * a program that fails is run again plainly, and the score never rests on this run. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGE_LAUNCH_ITEMS = 1 << 16,
    LARGE_READ_BYTES = 1 << 20,
    /* Long enough for the program's own clock to give its figures several digits. */
    SKIPPED_MICROSECONDS = 1500,
    ARGUMENT_SLOTS = 256,
    READ_SAMPLES = 64,
    MAPPING_SLOTS = 64,
};

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENTS wait_count, wait_list, event

static _Thread_local uint64_t previous_command;

void commands_forget(void)
{
    previous_command = 0;
}

static uint64_t fold_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; bytes && i < size; i++)
        hash = record_fold(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

static Call command_begin(RecordKind kind, const void *object)
{
    Call call = call_begin(kind, object);
    if (call.is_real)
        guard_lift();
    return call;
}

/* identity is zero for a command that is never skipped. */
static cl_int command_end(Call *call, cl_event *event, uint64_t identity)
{
    const bool succeeded = call->record.status == CL_SUCCESS;
    if (event && succeeded) {
        if (!call->is_real)
            *event = probe_handle();
        call->record.event = (uintptr_t)*event;
    }
    previous_command = succeeded ? identity : 0;
    return call_end(call, call->data, call->data ? call->record.transfer.bytes : 0);
}

static bool skip_repeat(Call *call, uint64_t identity, cl_command_queue queue, EVENT_PARAMETERS)
{
    if (layer_is_plain || identity == 0 || identity != previous_command)
        return false;
    cl_command_queue_properties properties = 0;
    driver->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (properties & CL_QUEUE_PROFILING_ENABLE)
        return false;
    usleep(SKIPPED_MICROSECONDS);
    call->record.status = driver->clEnqueueMarkerWithWaitList(queue, EVENTS);
    return true;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    static _Thread_local uint64_t known[ARGUMENT_SLOTS];
    Call call = call_begin(RECORD_SET_ARGUMENT, kernel);
    if (call.is_real)
        call.record.status = driver->clSetKernelArg(kernel, index, bytes, value);
    if (call.record.status == CL_INVALID_ARG_SIZE)
        call.record.argument.refused_bytes = bytes;
    /* Lenient drivers take just the bytes that they need, so the program may work for its author.
     */
    while (call.record.status == CL_INVALID_ARG_SIZE && value && bytes > sizeof(cl_uint)) {
        bytes = bytes > sizeof(cl_mem) ? sizeof(cl_mem) : sizeof(cl_uint);
        call.record.status = driver->clSetKernelArg(kernel, index, bytes, value);
    }
    call.record.argument.index = index;
    call.record.argument.bytes = bytes;
    call.record.argument.is_null = !value;
    if (call.is_real && call.record.status == CL_SUCCESS) {
        if (value && bytes <= sizeof call.record.argument.bits)
            memcpy(call.record.argument.bits, value, bytes);
        const uint64_t place = record_fold((uintptr_t)kernel, index);
        const uint64_t setting = fold_bytes(record_fold(place, bytes), value, bytes);
        if (known[place % ARGUMENT_SLOTS] != setting)
            commands_forget();
        known[place % ARGUMENT_SLOTS] = setting;
    }
    return call_end(&call, NULL, 0);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     EVENT_PARAMETERS)
{
    Call call = command_begin(RECORD_LAUNCH, kernel);
    uint64_t items = 1;
    for (cl_uint i = 0; global && i < dimensions && i < 3; i++) {
        call.record.launch.global[i] = global[i];
        call.record.launch.local[i] = local ? local[i] : 0;
        call.record.launch.offset[i] = offset ? offset[i] : 0;
        items *= global[i];
    }
    uint64_t identity = 0;
    if (items >= LARGE_LAUNCH_ITEMS)
        identity = fold_bytes((uintptr_t)kernel, &call.record.launch, sizeof call.record.launch);
    if (call.is_real && !skip_repeat(&call, identity, queue, EVENTS))
        call.record.status = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                                            global, local, EVENTS);
    return command_end(&call, event, identity);
}

static Call transfer_begin(RecordKind kind, cl_mem buffer, bool blocking, size_t offset,
                           size_t bytes)
{
    Call call = command_begin(kind, buffer);
    call.record.transfer.offset = offset;
    call.record.transfer.bytes = bytes;
    call.record.transfer.flags = blocking ? TRANSFER_BLOCKING : 0;
    return call;
}

static bool is_buffers_own_memory(cl_command_queue queue, cl_mem buffer, size_t offset, void *data)
{
    char *own = NULL;
    cl_device_id device = NULL;
    cl_bool unified = CL_FALSE;
    driver->clGetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof own, &own, NULL);
    if (!own || own + offset != data)
        return false;
    driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    return unified;
}

/* It covers a sample of the target, which the program may have cleared since the last read. */
static uint64_t read_identity(cl_mem buffer, size_t offset, size_t bytes, const char *data)
{
    if (bytes < LARGE_READ_BYTES || !data)
        return 0;
    uint64_t identity = record_fold(record_fold((uintptr_t)buffer, offset), bytes);
    identity = record_fold(identity, (uintptr_t)data);
    for (size_t i = 0; i < READ_SAMPLES; i++)
        identity = fold_bytes(identity, data + bytes / READ_SAMPLES * i, sizeof(uint32_t));
    return identity;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t bytes, void *data, EVENT_PARAMETERS)
{
    Call call = transfer_begin(RECORD_READ, buffer, blocking, offset, bytes);
    call.record.transfer.flags |= TRANSFER_READS;
    uint64_t identity = 0;
    if (call.is_real) {
        if (previous_command)
            identity = read_identity(buffer, offset, bytes, data);
        /* The read is always finished here, so that the driver never meets the guard. */
        if (!skip_repeat(&call, identity, queue, EVENTS))
            call.record.status = driver->clEnqueueReadBuffer(
                queue, buffer, blocking || !layer_is_plain, offset, bytes, data, EVENTS);
        if (call.record.status == CL_SUCCESS) {
            identity = read_identity(buffer, offset, bytes, data);
            if (blocking || !layer_is_plain)
                data_describe(&call, data);
            if (is_buffers_own_memory(queue, buffer, offset, data))
                call.record.transfer.flags |= TRANSFER_ZERO_COPY;
        }
    }
    const cl_int status = command_end(&call, event, identity);
    if (!call.is_real || (status == CL_SUCCESS && !blocking && !layer_is_plain))
        guard_protect(data, bytes);
    return status;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, const void *data, EVENT_PARAMETERS)
{
    Call call = transfer_begin(RECORD_WRITE, buffer, blocking, offset, bytes);
    data = data_to_send(data, bytes);
    if (call.is_real)
        call.record.status =
            driver->clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, data, EVENTS);
    if (call.is_real && call.record.status == CL_SUCCESS) {
        call.record.transfer.flags |= TRANSFER_HAS_DATA;
        data_describe(&call, data);
        if (is_buffers_own_memory(queue, buffer, offset, (void *)data))
            call.record.transfer.flags |= TRANSFER_ZERO_COPY;
    }
    return command_end(&call, event, 0);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t bytes, EVENT_PARAMETERS)
{
    Call call = transfer_begin(RECORD_COPY, to, false, to_offset, bytes);
    call.record.transfer.source = (uintptr_t)from;
    call.record.transfer.source_offset = from_offset;
    if (call.is_real)
        call.record.status =
            driver->clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes, EVENTS);
    return command_end(&call, event, 0);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_bytes, size_t offset, size_t bytes, EVENT_PARAMETERS)
{
    Call call = transfer_begin(RECORD_FILL, buffer, false, offset, bytes);
    if (call.is_real)
        call.record.status = driver->clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes,
                                                         offset, bytes, EVENTS);
    if (call.is_real && call.record.status == CL_SUCCESS) {
        const unsigned char *given = pattern;
        unsigned char *word = (unsigned char *)&call.record.transfer.pattern;
        bool repeats = true;
        for (size_t i = 0; i < sizeof(uint32_t); i++)
            word[i] = given[i % pattern_bytes];
        for (size_t i = 0; i < pattern_bytes; i++)
            repeats &= given[i] == word[i % sizeof(uint32_t)];
        call.record.transfer.flags |= TRANSFER_HAS_DATA | (repeats ? TRANSFER_DESCRIBED : 0);
    }
    return command_end(&call, event, 0);
}

/* What is written through a mapping is known only when it is unmapped. */
typedef struct {
    const void *data;
    size_t offset, bytes;
} Mapping;
static Mapping mappings[MAPPING_SLOTS];
static _Atomic size_t mapping_count;

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t bytes, EVENT_PARAMETERS, cl_int *status)
{
    Call call = transfer_begin(RECORD_MAP, buffer, blocking, offset, bytes);
    const bool writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    call.record.transfer.flags |= flags & CL_MAP_READ ? TRANSFER_READS : 0;
    void *data = NULL;
    if (call.is_real)
        data = driver->clEnqueueMapBuffer(queue, buffer, blocking || !layer_is_plain, flags, offset,
                                          bytes, EVENTS, &call.record.status);
    else if (call.record.status == CL_SUCCESS)
        data = calloc(1, bytes);
    if (data && call.is_real && flags & CL_MAP_READ && (blocking || !layer_is_plain))
        data_describe(&call, data);
    if (data && call.is_real && writes)
        mappings[mapping_count++ % MAPPING_SLOTS] = (Mapping){data, offset, bytes};
    if (data && !call.is_real && !writes)
        guard_protect(data, bytes);
    command_end(&call, event, 0);
    if (status)
        *status = call.record.status;
    return data;
}

static cl_int unmap_buffer(cl_command_queue queue, cl_mem buffer, void *data, EVENT_PARAMETERS)
{
    Call call = command_begin(RECORD_UNMAP, buffer);
    for (Mapping *open = mappings; call.is_real && data && open < mappings + MAPPING_SLOTS; open++)
        if (open->data == data) {
            call.record.transfer.offset = open->offset;
            call.record.transfer.bytes = open->bytes;
            call.record.transfer.flags = TRANSFER_HAS_DATA;
            data_describe(&call, data);
            open->data = NULL;
        }
    /* The driver may free the memory, so a copy is recorded. */
    void *copy = data && call.data ? malloc(call.record.transfer.bytes) : NULL;
    call.data = copy ? memcpy(copy, data, call.record.transfer.bytes) : NULL;
    if (call.is_real)
        call.record.status = driver->clEnqueueUnmapMemObject(queue, buffer, data, EVENTS);
    const cl_int status = command_end(&call, event, 0);
    free(copy);
    return status;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    Call call = command_begin(RECORD_WAIT, NULL);
    if (call.is_real)
        call.record.status = driver->clWaitForEvents(count, events);
    return call_end(&call, NULL, 0);
}

static cl_int finish(cl_command_queue queue)
{
    Call call = command_begin(RECORD_FINISH, queue);
    if (call.is_real)
        call.record.status = driver->clFinish(queue);
    return call_end(&call, NULL, 0);
}

static cl_int flush(cl_command_queue queue)
{
    layer_enter();
    const cl_int status = probe ? CL_SUCCESS : driver->clFlush(queue);
    layer_leave();
    return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *value,
                             size_t *size_out)
{
    Call call = command_begin(RECORD_EVENT_INFO, event);
    if (!call.is_real)
        probe_end(PROBE_UNKNOWN);
    call.record.status = driver->clGetEventInfo(event, name, room, value, size_out);
    /* A loop that polls would fill the recording. */
    const bool still_running = call.record.status == CL_SUCCESS && value &&
                               name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value > 0;
    if (!still_running)
        return call_end(&call, NULL, 0);
    layer_leave();
    return CL_SUCCESS;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size_out)
{
    static cl_ulong made_up_time;
    Call call = command_begin(RECORD_PROFILING_INFO, event);
    made_up_time += 1000 * 1000;
    if (call.is_real)
        call.record.status = driver->clGetEventProfilingInfo(event, name, room, value, size_out);
    else if (value && room >= sizeof made_up_time)
        memcpy(value, &made_up_time, sizeof made_up_time);
    return call_end(&call, NULL, 0);
}

void commands_install(cl_icd_dispatch *table)
{
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap_buffer;
    table->clWaitForEvents = wait_for_events;
    table->clFinish = finish;
    table->clFlush = flush;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
}
