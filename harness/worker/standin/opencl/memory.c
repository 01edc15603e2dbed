/* Buffers and sub-buffers. */
#include "worker/standin/opencl/driver.h"

typedef struct {
    void(CL_CALLBACK *call)(cl_mem, void *);
    void *data;
} Destructor;

static bool are_valid(cl_mem_flags flags)
{
    const cl_mem_flags use = flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    return !(use & (use - 1)) && flags < 2 * CL_MEM_HOST_NO_ACCESS &&
           !(flags & CL_MEM_USE_HOST_PTR && flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR));
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *data,
                            cl_int *status)
{
    BACKEND_LOCKED;
    if (!handle_is(context, KIND_CONTEXT))
        return handle_refuse(status, CL_INVALID_CONTEXT);
    if (!are_valid(flags))
        return handle_refuse(status, CL_INVALID_VALUE);
    if (!bytes || bytes > GPU_FACTS->max_buffer_bytes)
        return handle_refuse(status, CL_INVALID_BUFFER_SIZE);
    if (!data != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return handle_refuse(status, CL_INVALID_HOST_PTR);
    void *own_memory = flags & CL_MEM_USE_HOST_PTR ? data : NULL;
    Buffer *buffer = buffer_new(bytes, own_memory);
    if (!buffer)
        backend_give_up("a buffer of %zu bytes", bytes);
    if (data && !own_memory)
        memcpy(buffer_change(buffer), data, bytes);
    cl_mem memory = handle_new(KIND_MEMORY, sizeof *memory, context, status);
    *memory = (struct _cl_mem){memory->handle, buffer, .bytes = bytes, .flags = flags,
                               .own_memory = own_memory};
    return memory;
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t bytes, void *data,
                                            cl_int *status)
{
    return properties && *properties ? handle_refuse(status, CL_INVALID_PROPERTY)
                                     : create_buffer(context, flags, bytes, data, status);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *details, cl_int *status)
{
    const cl_buffer_region *region = details;
    if (!handle_is(parent, KIND_MEMORY) || parent->parent)
        return handle_refuse(status, CL_INVALID_MEM_OBJECT);
    if (!are_valid(flags) || type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
        region->origin > parent->bytes || region->size > parent->bytes - region->origin)
        return handle_refuse(status, CL_INVALID_VALUE);
    if (!region->size)
        return handle_refuse(status, CL_INVALID_BUFFER_SIZE);
    if (region->origin % DRIVER_ALIGNMENT)
        return handle_refuse(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    handle_retain(parent, KIND_MEMORY);
    cl_mem memory = handle_new(KIND_MEMORY, sizeof *memory, parent->handle.context, status);
    *memory = (struct _cl_mem){memory->handle,
                               parent->buffer,
                               parent,
                               region->origin,
                               region->size,
                               flags ?: parent->flags,
                               .own_memory =
                                   parent->own_memory ? parent->own_memory + region->origin : NULL};
    return memory;
}

static cl_int retain_memory(cl_mem memory)
{
    return handle_retain(memory, KIND_MEMORY);
}

static cl_int release_memory(cl_mem memory)
{
    BACKEND_LOCKED;
    const cl_int status = handle_release(memory, KIND_MEMORY);
    if (status != CL_SUCCESS || memory->handle.references)
        return status;
    for (const GSList *each = memory->destructors; each; each = each->next)
        ((Destructor *)each->data)->call(memory, ((Destructor *)each->data)->data);
    if (memory->parent)
        release_memory(memory->parent);
    else
        buffer_free(memory->buffer);
    return CL_SUCCESS;
}

static cl_int add_destructor(cl_mem memory, void(CL_CALLBACK *call)(cl_mem, void *), void *data)
{
    BACKEND_LOCKED;
    if (!handle_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    if (!call)
        return CL_INVALID_VALUE;
    memory->destructors = g_slist_prepend(memory->destructors,
                                          g_memdup2(&(Destructor){call, data}, sizeof(Destructor)));
    return CL_SUCCESS;
}

static cl_int get_memory_info(cl_mem memory, cl_mem_info name, REPLY_PARAMETERS)
{
    if (!handle_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return REPLY_WITH(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return REPLY_WITH(cl_mem_flags, memory->flags);
    case CL_MEM_SIZE:
        return REPLY_WITH(size_t, memory->bytes);
    case CL_MEM_HOST_PTR:
        return REPLY_WITH(void *, memory->own_memory);
    case CL_MEM_MAP_COUNT:
        return REPLY_WITH(cl_uint, g_slist_length(memory->mappings));
    case CL_MEM_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, memory->handle.references);
    case CL_MEM_CONTEXT:
        return REPLY_WITH(cl_context, memory->handle.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return REPLY_WITH(cl_mem, memory->parent);
    case CL_MEM_OFFSET:
        return REPLY_WITH(size_t, memory->offset);
    default:
        return CL_INVALID_VALUE;
    }
}

void memory_install(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clRetainMemObject = retain_memory;
    table->clReleaseMemObject = release_memory;
    table->clSetMemObjectDestructorCallback = add_destructor;
    table->clGetMemObjectInfo = get_memory_info;
}
