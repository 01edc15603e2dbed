/* Queues and events. Every command has finished by the time that its call returns. */
#include "worker/standin/opencl/driver.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
struct _cl_event {
    Handle handle;
    cl_command_queue queue;
    cl_command_type type;
    cl_ulong start, end;
};

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    if (!handle_is(context, KIND_CONTEXT))
        return handle_refuse(status, CL_INVALID_CONTEXT);
    if (device != DRIVER_DEVICE)
        return handle_refuse(status, CL_INVALID_DEVICE);
    if (properties & ~(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return handle_refuse(status, CL_INVALID_VALUE);
    cl_command_queue queue = handle_new(KIND_QUEUE, sizeof *queue, context, status);
    queue->properties = properties;
    return queue;
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *list,
                                                     cl_int *status)
{
    cl_command_queue_properties properties = 0;
    for (; list && *list; list += 2) {
        if (*list != CL_QUEUE_PROPERTIES)
            return handle_refuse(status, CL_INVALID_VALUE);
        properties = list[1];
    }
    return create_queue(context, device, properties, status);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info name, REPLY_PARAMETERS)
{
    if (!handle_is(queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return REPLY_WITH(cl_context, queue->handle.context);
    case CL_QUEUE_DEVICE:
        return REPLY_WITH(cl_device_id, DRIVER_DEVICE);
    case CL_QUEUE_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, queue->handle.references);
    case CL_QUEUE_PROPERTIES:
        return REPLY_WITH(cl_command_queue_properties, queue->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++)
        if (!handle_is(events[i], KIND_EVENT))
            return CL_INVALID_EVENT;
    return count && events ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int command_check(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list)
{
    if (!handle_is(queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return (wait_count || wait_list) && wait_for_events(wait_count, wait_list) != CL_SUCCESS
               ? CL_INVALID_EVENT_WAIT_LIST
               : CL_SUCCESS;
}

cl_int command_finish(cl_command_queue queue, cl_command_type type, guint64 amount, cl_event *event)
{
    BACKEND_LOCKED;
    const cl_ulong start = backend_clock(), end = backend_advance_clock(amount);
    if (event) {
        *event = handle_new(KIND_EVENT, sizeof **event, queue->handle.context, NULL);
        **event = (struct _cl_event){(*event)->handle, queue, type, start, end};
    }
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    fflush(stdout);
    return command_check(queue, 0, NULL);
}

static cl_int mark_after(cl_command_queue queue, EVENT_PARAMETERS)
{
    return command_check(queue, wait_count, wait_list)
               ?: command_finish(queue, CL_COMMAND_MARKER, 0, event);
}

static cl_int mark(cl_command_queue queue, cl_event *event)
{
    return mark_after(queue, 0, NULL, event);
}

static cl_int get_event_info(cl_event event, cl_event_info name, REPLY_PARAMETERS)
{
    if (!handle_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return REPLY_WITH(cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return REPLY_WITH(cl_context, event->handle.context);
    case CL_EVENT_COMMAND_TYPE:
        return REPLY_WITH(cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return REPLY_WITH(cl_int, CL_COMPLETE);
    case CL_EVENT_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, event->handle.references);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, REPLY_PARAMETERS)
{
    if (!handle_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    if (!(event->queue->properties & CL_QUEUE_PROFILING_ENABLE))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    return REPLY_WITH(cl_ulong, name < CL_PROFILING_COMMAND_END ? event->start : event->end);
}

static cl_int set_event_callback(cl_event event, cl_int state,
                                 void(CL_CALLBACK *callback)(cl_event, cl_int, void *), void *data)
{
    if (!handle_is(event, KIND_EVENT))
        return CL_INVALID_EVENT;
    if (!callback)
        return CL_INVALID_VALUE;
    callback(event, state, data);
    return CL_SUCCESS;
}

void queues_install(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clGetCommandQueueInfo = get_queue_info;
    table->clFlush = table->clFinish = table->clEnqueueBarrier = finish;
    table->clEnqueueMarkerWithWaitList = table->clEnqueueBarrierWithWaitList = mark_after;
    table->clEnqueueMarker = mark;
    table->clEnqueueWaitForEvents = command_check;
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clSetEventCallback = set_event_callback;
}
