/* The calls that make, build, query and release objects. */
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *ContextCallback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *BuildCallback)(cl_program, void *);

/* The handle from the driver's function, whose last parameter is the status; NULL in a probe. */
#define CREATE(call, function, ...)                                                                \
    ((call).is_real ? driver->function(__VA_ARGS__, &(call).record.status) : NULL)

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, ContextCallback callback, void *data,
                                 cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_CONTEXT, NULL);
    devices_note_choice(&call, count, devices);
    void *made = CREATE(call, clCreateContext, properties, count, devices, callback, data);
    return call_end_creation(&call, made, status, NULL, 0);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, ContextCallback callback,
                                           void *data, cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_CONTEXT_FROM_TYPE, NULL);
    devices_note_choice(&call, 0, NULL);
    void *made =
        CREATE(call, clCreateContextFromType, properties, devices_real_type(type), callback, data);
    return call_end_creation(&call, made, status, NULL, 0);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_QUEUE, NULL);
    void *made = CREATE(call, clCreateCommandQueue, context, device, properties);
    return call_end_creation(&call, made, status, NULL, 0);
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties,
                                                     cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_QUEUE_WITH_PROPERTIES, NULL);
    void *made = CREATE(call, clCreateCommandQueueWithProperties, context, device, properties);
    return call_end_creation(&call, made, status, NULL, 0);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *data,
                            cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_BUFFER, NULL);
    if (call.is_real)
        guard_lift();
    data = (void *)data_to_send(data, bytes);
    void *made = CREATE(call, clCreateBuffer, context, flags, bytes, data);
    call.record.transfer.bytes = bytes;
    if (flags & CL_MEM_READ_ONLY)
        call.record.transfer.flags = TRANSFER_READ_ONLY;
    if (made && data) {
        call.record.transfer.flags |= TRANSFER_HAS_DATA;
        data_describe(&call, data);
    }
    return call_end_creation(&call, made, status, call.data, call.data ? bytes : 0);
}

static cl_mem create_sub_buffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_SUB_BUFFER, NULL);
    void *made = CREATE(call, clCreateSubBuffer, whole, flags, type, region);
    call.record.transfer.source = (uintptr_t)whole;
    if (made) {
        call.record.transfer.source_offset = ((const cl_buffer_region *)region)->origin;
        call.record.transfer.bytes = ((const cl_buffer_region *)region)->size;
    }
    return call_end_creation(&call, made, status, NULL, 0);
}

static cl_program create_program(cl_context context, cl_uint count, const char **parts,
                                 const size_t *lengths, cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_PROGRAM, NULL);
    void *made = CREATE(call, clCreateProgramWithSource, context, count, parts, lengths);
    char *source = NULL;
    size_t size = 0;
    FILE *joined = open_memstream(&source, &size);
    for (cl_uint i = 0; joined && made && i < count; i++)
        fwrite(parts[i], 1, strnlen(parts[i], lengths && lengths[i] ? lengths[i] : INT32_MAX),
               joined);
    if (joined)
        fclose(joined);
    made = call_end_creation(&call, made, status, source, size);
    free(source);
    return made;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    Call call = call_begin(RECORD_CREATE_KERNEL, NULL);
    call.record.program = (uintptr_t)program;
    void *made = CREATE(call, clCreateKernel, program, name);
    return call_end_creation(&call, made, status, name, name ? strlen(name) : 0);
}

/* A probe guesses that there is one kernel. If not, it leaves the usual path and proves nothing. */
static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                             cl_uint *count_out)
{
    cl_uint count = 1;
    layer_enter();
    const cl_int status =
        probe ? CL_SUCCESS : driver->clCreateKernelsInProgram(program, room, kernels, &count);
    layer_leave();
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < count && i < room; i++) {
        Call call = call_begin(RECORD_CREATE_KERNELS, NULL);
        call.record.program = (uintptr_t)program;
        char name[1024] = "";
        if (call.is_real)
            driver->clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
        kernels[i] = call_end_creation(&call, kernels[i], NULL, name, strlen(name));
    }
    if (count_out && status == CL_SUCCESS)
        *count_out = count;
    return status;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, BuildCallback callback, void *data)
{
    Call call = call_begin(RECORD_BUILD, program);
    if (call.is_real)
        call.record.status =
            driver->clBuildProgram(program, count, devices, options, callback, data);
    else if (callback)
        probe_end(PROBE_UNKNOWN);
    return call_end(&call, options, options ? strlen(options) : 0);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size_out)
{
    if (!probe)
        return driver->clGetProgramBuildInfo(program, device, name, room, value, size_out);
    const char *log = probe_failed_build ? "error: clgrade made this build fail\n" : "";
    const cl_build_status status = probe_failed_build ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    const bool wants_log = name == CL_PROGRAM_BUILD_LOG;
    if (!wants_log && name != CL_PROGRAM_BUILD_STATUS)
        probe_end(PROBE_UNKNOWN);
    const size_t size = wants_log ? strlen(log) + 1 : sizeof status;
    probe->asked_for_log |= wants_log;
    if (size_out)
        *size_out = size;
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, wants_log ? (const void *)log : &status, size);
    return CL_SUCCESS;
}

#define COUNTING(kind, function, Type)                                                             \
    static cl_int wrap_##function(Type object)                                                     \
    {                                                                                              \
        Call call = call_begin(kind, object);                                                      \
        if (call.is_real)                                                                          \
            call.record.status = driver->function(object);                                         \
        return call_end(&call, NULL, 0);                                                           \
    }
#define COUNTED_TYPES(X)                                                                           \
    X(Context, cl_context)                                                                         \
    X(CommandQueue, cl_command_queue)                                                              \
    X(MemObject, cl_mem)                                                                           \
    X(Program, cl_program)                                                                         \
    X(Kernel, cl_kernel)                                                                           \
    X(Event, cl_event)
#define X(Name, Type)                                                                              \
    COUNTING(RECORD_RETAIN, clRetain##Name, Type) COUNTING(RECORD_RELEASE, clRelease##Name, Type)
COUNTED_TYPES(X)
#undef X

/* Every OpenCL parameter and result fits an integer register or stack slot, and the caller clears
 * the stack, so one signature forwards them all. */
typedef uintptr_t Word;
#define WORD_PARAMETERS                                                                            \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k,        \
        Word l, Word m, Word n
#define FORWARD(function)                                                                          \
    ((Word(*)(WORD_PARAMETERS))(void *)driver->function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n)

/* These move data or order commands in ways that the recording does not describe. */
#define UNDESCRIBED(X)                                                                             \
    X(clCreateBufferWithProperties)                                                                \
    X(clCreateImage)                                                                               \
    X(clCreateImage2D)                                                                             \
    X(clCreateImage3D)                                                                             \
    X(clCreateProgramWithBinary)                                                                   \
    X(clCreateProgramWithIL)                                                                       \
    X(clLinkProgram)                                                                               \
    X(clCloneKernel)                                                                               \
    X(clCreateUserEvent)                                                                           \
    X(clSetEventCallback)                                                                          \
    X(clEnqueueTask)                                                                               \
    X(clEnqueueNativeKernel)                                                                       \
    X(clSVMAlloc)
#define X(function)                                                                                \
    static Word wrap_##function(WORD_PARAMETERS)                                                   \
    {                                                                                              \
        log_undescribed(#function);                                                                \
        return FORWARD(function);                                                                  \
    }
UNDESCRIBED(X)
#undef X

/* A probe's objects are made up, so it cannot be told about them. */
#define QUERIES(X)                                                                                 \
    X(clGetContextInfo)                                                                            \
    X(clGetCommandQueueInfo)                                                                       \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetProgramInfo)                                                                            \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelWorkGroupInfo)
#define X(function)                                                                                \
    static Word wrap_##function(WORD_PARAMETERS)                                                   \
    {                                                                                              \
        if (probe)                                                                                 \
            probe_end(PROBE_UNKNOWN);                                                              \
        layer_enter();                                                                             \
        const Word status = FORWARD(function);                                                     \
        layer_leave();                                                                             \
        return status;                                                                             \
    }
QUERIES(X)
#undef X

void objects_install(cl_icd_dispatch *table)
{
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateProgramWithSource = create_program;
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
#define X(Name, Type)                                                                              \
    table->clRetain##Name = wrap_clRetain##Name;                                                   \
    table->clRelease##Name = wrap_clRelease##Name;
    COUNTED_TYPES(X)
#undef X
#define X(function) table->function = (void *)wrap_##function;
    UNDESCRIBED(X)
    QUERIES(X)
#undef X
}
