/* The loader's way in, and what all objects share. */
#include "worker/standin/opencl/driver.h"

static cl_icd_dispatch table;
static GHashTable *handles;

Handle driver_platform = {&table, KIND_PLATFORM, 1, NULL};
Handle driver_device = {&table, KIND_DEVICE, 1, NULL};

void *handle_new(HandleKind kind, size_t size, cl_context context, cl_int *status)
{
    BACKEND_LOCKED;
    Handle *handle = g_malloc0(size);
    *handle = (Handle){&table, kind, 1, context};
    g_hash_table_add(handles, handle);
    handle_refuse(status, CL_SUCCESS);
    return handle;
}

bool handle_is(const void *object, HandleKind kind)
{
    BACKEND_LOCKED;
    const Handle *handle = object;
    return g_hash_table_contains(handles, handle) && handle->kind == kind && handle->references;
}

void *handle_refuse(cl_int *status, cl_int code)
{
    if (status)
        *status = code;
    return NULL;
}

static cl_int count_reference(Handle *handle, HandleKind kind, int change)
{
    static const cl_int codes[] = {
        [KIND_CONTEXT] = CL_INVALID_CONTEXT,   [KIND_QUEUE] = CL_INVALID_COMMAND_QUEUE,
        [KIND_MEMORY] = CL_INVALID_MEM_OBJECT, [KIND_PROGRAM] = CL_INVALID_PROGRAM,
        [KIND_KERNEL] = CL_INVALID_KERNEL,     [KIND_EVENT] = CL_INVALID_EVENT};
    BACKEND_LOCKED;
    if (!handle_is(handle, kind))
        return codes[kind];
    handle->references += change;
    return CL_SUCCESS;
}

cl_int handle_retain(void *object, HandleKind kind)
{
    return count_reference(object, kind, 1);
}

cl_int handle_release(void *object, HandleKind kind)
{
    return count_reference(object, kind, -1);
}

cl_int reply_bytes(Reply reply, const void *data, size_t size)
{
    if (reply.value && reply.room < size)
        return CL_INVALID_VALUE;
    if (reply.value && size)
        memcpy(reply.value, data, size);
    if (reply.size)
        *reply.size = size;
    return CL_SUCCESS;
}

#define COUNTED(X)                                                                                 \
    X(Context, cl_context, KIND_CONTEXT)                                                           \
    X(CommandQueue, cl_command_queue, KIND_QUEUE)                                                  \
    X(Program, cl_program, KIND_PROGRAM)                                                           \
    X(Kernel, cl_kernel, KIND_KERNEL)                                                              \
    X(Event, cl_event, KIND_EVENT)
#define X(Name, Type, kind)                                                                        \
    static cl_int retain_##Name(Type object)                                                       \
    {                                                                                              \
        return handle_retain(object, kind);                                                        \
    }                                                                                              \
    static cl_int release_##Name(Type object)                                                      \
    {                                                                                              \
        return handle_release(object, kind);                                                       \
    }
COUNTED(X)
#undef X

#define LACKED(X)                                                                                  \
    X(clCreateImage)                                                                               \
    X(clCreateImage2D)                                                                             \
    X(clCreateImage3D)                                                                             \
    X(clCreateSampler)                                                                             \
    X(clCreateSamplerWithProperties)                                                               \
    X(clGetSupportedImageFormats)                                                                  \
    X(clCreatePipe)                                                                                \
    X(clSVMAlloc)                                                                                  \
    X(clCreateProgramWithIL)                                                                       \
    X(clCompileProgram)                                                                            \
    X(clCreateUserEvent)                                                                           \
    X(clCreateSubDevices)                                                                          \
    X(clEnqueueNativeKernel)
#define X(function)                                                                                \
    static void lack_##function(void)                                                              \
    {                                                                                              \
        backend_give_up(#function);                                                                \
    }
LACKED(X)
#undef X

static void lack_other(void)
{
    backend_give_up("one of this program's OpenCL calls");
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? !room : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        *platforms = DRIVER_PLATFORM;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static void *find_extension(const char *name)
{
    return g_strcmp0(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platforms
           : g_strcmp0(name, "clGetPlatformInfo") == 0    ? (void *)table.clGetPlatformInfo
                                                          : NULL;
}

static void *find_platforms_extension(cl_platform_id platform G_GNUC_UNUSED, const char *name)
{
    return find_extension(name);
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    return find_extension(name);
}

__attribute__((constructor)) static void fill_table(void)
{
    handles = g_hash_table_new(NULL, NULL);
    for (size_t at = 0; at < sizeof table; at += sizeof(void *))
        memcpy((char *)&table + at, &(void (*)(void)){lack_other}, sizeof(void *));
#define X(function) table.function = (void *)lack_##function;
    LACKED(X)
#undef X
#define X(Name, Type, kind)                                                                        \
    table.clRetain##Name = retain_##Name;                                                          \
    table.clRelease##Name = release_##Name;
    COUNTED(X)
#undef X
    table.clGetPlatformIDs = get_platforms;
    table.clGetExtensionFunctionAddress = find_extension;
    table.clGetExtensionFunctionAddressForPlatform = find_platforms_extension;
    device_install(&table);
    queues_install(&table);
    memory_install(&table);
    transfers_install(&table);
    programs_install(&table);
    kernels_install(&table);
}
