/* Allocations, copies and fills. */
#include "worker/standin/cuda/runtime.h"

/* Nothing is mapped there, so the host crashes on a device pointer as it would with a GPU. Its
 * upper half is a number that data seldom holds: see refuse_stored_pointers. */
#define FIRST_ADDRESS 0x6B5AC3D710000000UL

enum {
    GAP_BYTES = 1 << 20,
    HOST_ALIGNMENT = 4096,
    MAX_POINTER_TABLE_BYTES = 64 << 10,
};

typedef enum {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE,
    ANY_DIRECTION,
} Direction;

static GList *allocations;
static uint64_t next_address = FIRST_ADDRESS;

Allocation *memory_find(const void *address)
{
    for (const GList *each = allocations; each; each = each->next) {
        Allocation *allocation = each->data;
        if ((uintptr_t)address - (uintptr_t)allocation->start <= allocation->bytes)
            return allocation;
    }
    return NULL;
}

bool memory_is_device_address(uint64_t address)
{
    return address >= FIRST_ADDRESS - GAP_BYTES && address < next_address;
}

static Call describe_managed(const Call *cause, RecordKind kind, const Allocation *allocation)
{
    Call call = cuda_implied(cause, kind, allocation->start);
    call.record.transfer.bytes = allocation->bytes;
    call.record.transfer.flags =
        kind == RECORD_READ ? TRANSFER_READS | TRANSFER_BLOCKING : TRANSFER_HAS_DATA;
    if (kind == RECORD_WRITE)
        memmove(allocation->start, data_to_send(allocation->start, allocation->bytes),
                allocation->bytes);
    data_describe(&call, allocation->start);
    return call;
}

void memory_lend(const Call *cause, Allocation *allocation)
{
    if (allocation->kind != MEMORY_MANAGED || allocation->is_with_device)
        return;
    allocation->is_with_device = true;
    if (allocation->hash == buffer_hash(allocation->buffer))
        return;
    const Call write = describe_managed(cause, RECORD_WRITE, allocation);
    cuda_record(&write, NULL);
    allocation->hash = buffer_hash(allocation->buffer);
}

void memory_take_back(const Call *cause)
{
    for (const GList *each = cause->is_real ? allocations : NULL; each; each = each->next) {
        Allocation *allocation = each->data;
        const uint64_t before = allocation->hash;
        if (allocation->is_with_device)
            allocation->hash = buffer_hash(allocation->buffer);
        allocation->is_with_device = false;
        if (allocation->hash != before) {
            const Call read = describe_managed(cause, RECORD_READ, allocation);
            cuda_record(&read, NULL);
        }
    }
}

static Allocation *allocation_new(MemoryKind kind, size_t bytes, bool is_real)
{
    Allocation *allocation = g_new(Allocation, 1);
    *allocation = (Allocation){kind, GSIZE_TO_POINTER(next_address), .bytes = bytes};
    if (kind == MEMORY_DEVICE)
        next_address += (bytes / GAP_BYTES + 2) * GAP_BYTES;
    else
        allocation->start = g_aligned_alloc0(1, bytes + 1, HOST_ALIGNMENT);
    if (kind != MEMORY_PINNED && is_real &&
        !(allocation->buffer = buffer_new(bytes, kind == MEMORY_DEVICE ? NULL : allocation->start)))
        backend_give_up("a buffer of %zu bytes", bytes);
    if (kind == MEMORY_MANAGED && is_real)
        allocation->hash = buffer_hash(allocation->buffer);
    allocations = g_list_prepend(allocations, allocation);
    return allocation;
}

static void allocation_free(Allocation *allocation)
{
    allocations = g_list_remove(allocations, allocation);
    if (allocation->buffer)
        buffer_free(allocation->buffer);
    if (allocation->kind != MEMORY_DEVICE)
        g_aligned_free(allocation->start);
    g_free(allocation);
}

static CudaError allocate(CudaFunction function, MemoryKind kind, void **pointer, size_t bytes)
{
    if (pointer && !bytes) {
        *pointer = NULL;
        return CUDA_OK;
    }
    Call call = cuda_begin(RECORD_CREATE_BUFFER, function, NULL);
    BACKEND_LOCKED;
    call.record.transfer.bytes = bytes;
    if (cuda_require(&call, pointer, CUDA_INVALID_VALUE) &&
        cuda_require(&call, bytes <= BACKEND_MEMORY_BYTES, CUDA_OUT_OF_MEMORY) && pointer) {
        *pointer = allocation_new(kind, bytes, call.is_real)->start;
        call.record.object = (uintptr_t)*pointer;
    } else if (pointer) {
        *pointer = NULL;
    }
    return cuda_end(&call);
}

EXPORTED CudaError cudaMalloc(void **pointer, size_t bytes)
{
    return allocate(CUDA_cudaMalloc, MEMORY_DEVICE, pointer, bytes);
}
ALSO_NAMED(cudaMallocAsync, cudaMalloc);

EXPORTED CudaError cudaMallocManaged(void **pointer, size_t bytes)
{
    return allocate(CUDA_cudaMallocManaged, MEMORY_MANAGED, pointer, bytes);
}

EXPORTED CudaError cudaMallocHost(void **pointer, size_t bytes)
{
    BACKEND_LOCKED;
    if (!pointer || bytes > BACKEND_MEMORY_BYTES)
        return cuda_result(pointer ? CUDA_OUT_OF_MEMORY : CUDA_INVALID_VALUE);
    *pointer = allocation_new(MEMORY_PINNED, bytes, false)->start;
    return CUDA_OK;
}
ALSO_NAMED(cudaHostAlloc, cudaMallocHost);

EXPORTED CudaError cudaFreeHost(void *pointer)
{
    BACKEND_LOCKED;
    Allocation *allocation = memory_find(pointer);
    if (!allocation || allocation->start != pointer || allocation->kind != MEMORY_PINNED)
        return cuda_result(pointer ? CUDA_INVALID_VALUE : CUDA_OK);
    if (!probe)
        guard_lift();
    allocation_free(allocation);
    return CUDA_OK;
}

/* It waits for the device. */
EXPORTED CudaError cudaFree(void *pointer)
{
    if (!pointer)
        return CUDA_OK;
    Call call = cuda_begin(RECORD_RELEASE, CUDA_cudaFree, pointer);
    BACKEND_LOCKED;
    const Call wait = cuda_implied(&call, RECORD_FINISH, NULL);
    cuda_record(&wait, NULL);
    Allocation *allocation = memory_find(pointer);
    const bool is_valid =
        allocation && allocation->start == pointer && allocation->kind != MEMORY_PINNED;
    if (cuda_require(&call, is_valid, CUDA_INVALID_VALUE) && allocation)
        allocation_free(allocation);
    return cuda_end(&call);
}
ALSO_NAMED(cudaFreeAsync, cudaFree);

void memory_free_all(const Call *cause)
{
    while (allocations) {
        const Call release =
            cuda_implied(cause, RECORD_RELEASE, ((Allocation *)allocations->data)->start);
        cuda_record(&release, NULL);
        allocation_free(allocations->data);
    }
}

/* One end of a transfer. */
typedef struct {
    Allocation *device; /* NULL for the host's memory. */
    size_t offset;
    bool is_valid, is_pinned;
} End;

static End end_at(const void *pointer, size_t bytes)
{
    BACKEND_LOCKED;
    Allocation *allocation = memory_find(pointer);
    if (!allocation)
        return (End){.is_valid = pointer && !memory_is_device_address((uintptr_t)pointer)};
    const size_t offset = (const char *)pointer - allocation->start;
    const bool is_pinned = allocation->kind == MEMORY_PINNED;
    return (End){is_pinned ? NULL : allocation, offset, bytes <= allocation->bytes - offset,
                 is_pinned};
}

static bool suits(End end, bool should_be_device)
{
    return should_be_device == (end.device != NULL) ||
           (end.device && end.device->kind == MEMORY_MANAGED);
}

static Call transfer_begin(RecordKind kind, CudaFunction function, End end, size_t bytes)
{
    Call call = cuda_begin(kind, function, end.device ? end.device->start : NULL);
    BACKEND_LOCKED;
    call.record.transfer.offset = end.offset;
    call.record.transfer.bytes = bytes;
    cuda_require(&call, end.is_valid && end.device, CUDA_INVALID_VALUE);
    if (call.is_real && end.device)
        memory_lend(&call, end.device);
    backend_advance_clock(bytes);
    return call;
}

/* A kernel's pointers are not the host's, so one that is stored in memory would mean nothing. */
static void refuse_stored_pointers(const char *data, size_t bytes)
{
    uint64_t word = 0;
    for (size_t at = 0; bytes <= MAX_POINTER_TABLE_BYTES && at + sizeof word <= bytes;
         at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        if (memory_is_device_address(word))
            backend_give_up("device pointers that are stored in device memory");
    }
}

static void move(Call *call, End to, void *target, End from, const void *source)
{
    const size_t bytes = call->record.transfer.bytes;
    if (call->record.kind == RECORD_COPY) {
        memory_lend(call, from.device);
        buffer_copy(to.device->buffer, to.offset, from.device->buffer, from.offset, bytes);
    } else if (call->record.kind == RECORD_WRITE) {
        refuse_stored_pointers(source, bytes);
        source = data_to_send(source, bytes);
        memcpy(buffer_overwrite(to.device->buffer, bytes) + to.offset, source, bytes);
        data_describe(call, source);
    } else {
        memcpy(target, buffer_read(from.device->buffer) + from.offset, bytes);
        data_describe(call, target);
    }
}

/* A copy to memory that is not pinned waits, even if it was asked not to. */
static CudaError copy(CudaFunction function, void *target, const void *source, size_t bytes,
                      Direction direction, const void *stream)
{
    const End to = end_at(target, bytes), from = end_at(source, bytes);
    const bool is_on_host = !to.device && !from.device && to.is_valid && from.is_valid;
    if (!bytes || (is_on_host && (direction == HOST_TO_HOST || direction == ANY_DIRECTION))) {
        memmove(target, source, bytes);
        return CUDA_OK;
    }
    const RecordKind kind = !from.device ? RECORD_WRITE : to.device ? RECORD_COPY : RECORD_READ;
    const bool blocks = function == CUDA_cudaMemcpy || (kind == RECORD_READ && !to.is_pinned);
    Call call = transfer_begin(kind, function, kind == RECORD_READ ? from : to, bytes);
    BACKEND_LOCKED;
    call.record.transfer.flags = (blocks && kind != RECORD_COPY ? TRANSFER_BLOCKING : 0) |
                                 (kind == RECORD_READ ? TRANSFER_READS : 0) |
                                 (kind == RECORD_WRITE ? TRANSFER_HAS_DATA : 0);
    if (kind == RECORD_COPY) {
        call.record.transfer.source = (uintptr_t)from.device->start;
        call.record.transfer.source_offset = from.offset;
    }
    /* A probe goes on with the null pointer of an allocation that was made to fail. */
    if (!call.is_real && call.record.status == CUDA_INVALID_VALUE && !(target && source))
        call.record.status = CUDA_OK;
    cuda_require(&call, direction <= ANY_DIRECTION, CUDA_INVALID_DIRECTION);
    cuda_require(&call, streams_is_valid(stream), CUDA_INVALID_HANDLE);
    const bool agrees = direction == ANY_DIRECTION || (suits(to, direction & HOST_TO_DEVICE) &&
                                                       suits(from, direction & DEVICE_TO_HOST));
    if (call.is_real &&
        cuda_require(&call, to.is_valid && from.is_valid && agrees, CUDA_INVALID_VALUE) && target &&
        source)
        move(&call, to, target, from, source);
    const CudaError status = cuda_end(&call);
    if (blocks)
        memory_take_back(&call);
    if (direction == DEVICE_TO_HOST && (!call.is_real || (!status && !blocks && !layer_is_plain)))
        guard_protect(target, bytes);
    return status;
}

EXPORTED CudaError cudaMemcpy(void *target, const void *source, size_t bytes, Direction direction)
{
    return copy(CUDA_cudaMemcpy, target, source, bytes, direction, NULL);
}
ALSO_NAMED(cudaMemcpy_ptds, cudaMemcpy);

EXPORTED CudaError cudaMemcpyAsync(void *target, const void *source, size_t bytes,
                                   Direction direction, const void *stream)
{
    return copy(CUDA_cudaMemcpyAsync, target, source, bytes, direction, stream);
}
ALSO_NAMED(cudaMemcpyAsync_ptsz, cudaMemcpyAsync);

static CudaError fill(CudaFunction function, void *target, int value, size_t bytes,
                      const void *stream)
{
    const End to = end_at(target, bytes);
    if (!bytes || (to.is_pinned && to.is_valid)) {
        memset(target, value, bytes);
        return CUDA_OK;
    }
    Call call = transfer_begin(RECORD_FILL, function, to, bytes);
    BACKEND_LOCKED;
    call.record.transfer.flags = TRANSFER_HAS_DATA | TRANSFER_DESCRIBED;
    call.record.transfer.pattern = (guint8)value * 0x01010101UL;
    if (cuda_require(&call, streams_is_valid(stream), CUDA_INVALID_HANDLE) && call.is_real &&
        to.device)
        memset(buffer_overwrite(to.device->buffer, bytes) + to.offset, value, bytes);
    const CudaError status = cuda_end(&call);
    /* Of managed memory it waits. */
    if (function == CUDA_cudaMemset && to.device && to.device->kind == MEMORY_MANAGED)
        memory_take_back(&call);
    return status;
}

EXPORTED CudaError cudaMemset(void *target, int value, size_t bytes)
{
    return fill(CUDA_cudaMemset, target, value, bytes, NULL);
}
ALSO_NAMED(cudaMemset_ptds, cudaMemset);

EXPORTED CudaError cudaMemsetAsync(void *target, int value, size_t bytes, const void *stream)
{
    return fill(CUDA_cudaMemsetAsync, target, value, bytes, stream);
}
ALSO_NAMED(cudaMemsetAsync_ptsz, cudaMemsetAsync);
