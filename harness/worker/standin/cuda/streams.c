/* Streams, events and waits. Every command has finished by the time that its call returns. */
#include "worker/standin/cuda/runtime.h"

enum {
    LAST_DEFAULT_STREAM = 2, /* After NULL come cudaStreamLegacy and cudaStreamPerThread. */
    EVENT_WITHOUT_TIMING = 2,
};

/* None is freed, so that no two have one address. */
typedef struct {
    RecordKind made_by;
    bool keeps_time, is_recorded;
    guint64 time;
} Handle;

static GList *handles;

static bool is_handle(const Handle *handle, RecordKind made_by)
{
    BACKEND_LOCKED;
    return g_list_find(handles, handle) && handle->made_by == made_by;
}

bool streams_is_valid(const void *stream)
{
    return probe || (uintptr_t)stream <= LAST_DEFAULT_STREAM ||
           is_handle(stream, RECORD_CREATE_QUEUE);
}

static CudaError create(RecordKind kind, CudaFunction function, Handle **made, bool keeps_time)
{
    Call call = cuda_begin(kind, function, NULL);
    BACKEND_LOCKED;
    if (cuda_require(&call, made, CUDA_INVALID_VALUE) && made) {
        *made = g_memdup2(&(Handle){.made_by = kind, .keeps_time = keeps_time}, sizeof(Handle));
        handles = g_list_prepend(handles, *made);
        *(kind == RECORD_CREATE_EVENT ? &call.record.event : &call.record.object) =
            (uintptr_t)*made;
    }
    return cuda_end(&call);
}

static CudaError destroy(RecordKind made_by, CudaFunction function, Handle *handle)
{
    Call call = cuda_begin(RECORD_RELEASE, function, handle);
    BACKEND_LOCKED;
    if (cuda_require(&call, is_handle(handle, made_by), CUDA_INVALID_HANDLE))
        handles = g_list_remove(handles, handle);
    return cuda_end(&call);
}

static CudaError wait_for(RecordKind kind, CudaFunction function, const void *object, bool is_valid)
{
    Call call = cuda_begin(kind, function, object);
    BACKEND_LOCKED;
    cuda_require(&call, is_valid, CUDA_INVALID_HANDLE);
    const CudaError status = cuda_end(&call);
    memory_take_back(&call);
    return status;
}

EXPORTED CudaError cudaStreamCreate(Handle **stream)
{
    return create(RECORD_CREATE_QUEUE, CUDA_cudaStreamCreate, stream, false);
}
ALSO_NAMED(cudaStreamCreateWithFlags, cudaStreamCreate);
ALSO_NAMED(cudaStreamCreateWithPriority, cudaStreamCreate);

EXPORTED CudaError cudaStreamDestroy(Handle *stream)
{
    return destroy(RECORD_CREATE_QUEUE, CUDA_cudaStreamDestroy, stream);
}

EXPORTED CudaError cudaStreamSynchronize(Handle *stream)
{
    return wait_for(RECORD_FINISH, CUDA_cudaStreamSynchronize, stream, streams_is_valid(stream));
}
ALSO_NAMED(cudaStreamSynchronize_ptsz, cudaStreamSynchronize);

EXPORTED CudaError cudaStreamQuery(Handle *stream)
{
    return wait_for(RECORD_EVENT_INFO, CUDA_cudaStreamQuery, stream, streams_is_valid(stream));
}

EXPORTED CudaError cudaStreamWaitEvent(Handle *stream, Handle *event)
{
    const bool is_valid = streams_is_valid(stream) && is_handle(event, RECORD_CREATE_EVENT);
    return cuda_result(is_valid ? CUDA_OK : CUDA_INVALID_HANDLE);
}

EXPORTED CudaError cudaDeviceSynchronize(void)
{
    return wait_for(RECORD_FINISH, CUDA_cudaDeviceSynchronize, NULL, true);
}
ALSO_NAMED(cudaThreadSynchronize, cudaDeviceSynchronize);
ALSO_NAMED(cuCtxSynchronize, cudaDeviceSynchronize);

EXPORTED CudaError cudaDeviceReset(void)
{
    Call call = cuda_begin(RECORD_RELEASE, CUDA_cudaDeviceReset, NULL);
    BACKEND_LOCKED;
    memory_free_all(&call);
    for (; handles; handles = g_list_delete_link(handles, handles)) {
        const Call release = cuda_implied(&call, RECORD_RELEASE, handles->data);
        cuda_record(&release, NULL);
    }
    return cuda_end(&call);
}

EXPORTED CudaError cudaEventCreateWithFlags(Handle **event, unsigned flags)
{
    return create(RECORD_CREATE_EVENT, CUDA_cudaEventCreate, event,
                  !(flags & EVENT_WITHOUT_TIMING));
}

EXPORTED CudaError cudaEventCreate(Handle **event)
{
    return cudaEventCreateWithFlags(event, 0);
}

EXPORTED CudaError cudaEventDestroy(Handle *event)
{
    return destroy(RECORD_CREATE_EVENT, CUDA_cudaEventDestroy, event);
}

EXPORTED CudaError cudaEventRecord(Handle *event, Handle *stream)
{
    BACKEND_LOCKED;
    const CudaError status = cudaStreamWaitEvent(stream, event);
    if (status == CUDA_OK) {
        event->is_recorded = true;
        event->time = backend_advance_clock(0);
    }
    return status;
}
ALSO_NAMED(cudaEventRecord_ptsz, cudaEventRecord);
ALSO_NAMED(cudaEventRecordWithFlags, cudaEventRecord);

EXPORTED CudaError cudaEventSynchronize(Handle *event)
{
    return wait_for(RECORD_WAIT, CUDA_cudaEventSynchronize, event,
                    is_handle(event, RECORD_CREATE_EVENT));
}

EXPORTED CudaError cudaEventQuery(Handle *event)
{
    return wait_for(RECORD_EVENT_INFO, CUDA_cudaEventQuery, event,
                    is_handle(event, RECORD_CREATE_EVENT));
}

static bool has_time(const Handle *event)
{
    return is_handle(event, RECORD_CREATE_EVENT) && event->keeps_time && event->is_recorded;
}

EXPORTED CudaError cudaEventElapsedTime(float *milliseconds, Handle *start, Handle *end)
{
    Call call = cuda_begin(RECORD_PROFILING_INFO, CUDA_cudaEventElapsedTime, end);
    if (cuda_require(&call, milliseconds, CUDA_INVALID_VALUE) &&
        cuda_require(&call, has_time(start) && has_time(end), CUDA_INVALID_HANDLE) && milliseconds)
        *milliseconds = (float)(gint64)(end->time - start->time) / 1e6F;
    return cuda_end(&call);
}
ALSO_NAMED(cudaEventElapsedTime_v2, cudaEventElapsedTime);
