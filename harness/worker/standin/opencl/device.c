/* The platform, the device and contexts. */
#include "worker/standin/opencl/driver.h"

#define VERSION "OpenCL 3.0 clgrade"
#define EXTENSIONS                                                                                 \
    "cl_khr_icd cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "       \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics " \
    "cl_nv_device_attribute_query"

enum {
    /* Programs ask only NVIDIA's devices for the width of a warp. */
    VENDOR_ID = 0x10DE,
    PCI_BUS_ID_NV = 0x4008,
    PCI_SLOT_ID_NV = 0x4009,
    FLOATS = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
             CL_FP_ROUND_TO_INF | CL_FP_FMA,
    ORDERS = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
             CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE,
};

typedef void(CL_CALLBACK *ContextCallback)(const char *, const void *, size_t, void *);

static cl_int get_platform_info(cl_platform_id platform G_GNUC_UNUSED, cl_platform_info name,
                                REPLY_PARAMETERS)
{
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return REPLY_TEXT("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return REPLY_TEXT(VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return REPLY_TEXT("clgrade");
    case CL_PLATFORM_EXTENSIONS:
        return REPLY_TEXT("cl_khr_icd");
    case CL_PLATFORM_NUMERIC_VERSION:
        return REPLY_WITH(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return REPLY_WITH(cl_ulong, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int check_type(cl_device_type type)
{
    if (!type || (type != CL_DEVICE_TYPE_ALL && type >= 2 * CL_DEVICE_TYPE_CUSTOM))
        return CL_INVALID_DEVICE_TYPE;
    return type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_devices(cl_platform_id platform G_GNUC_UNUSED, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    if (devices ? !room : !count)
        return CL_INVALID_VALUE;
    const cl_int status = check_type(type);
    if (devices && status == CL_SUCCESS)
        *devices = DRIVER_DEVICE;
    if (count)
        *count = status == CL_SUCCESS;
    return status;
}

static const char *device_text(cl_device_info name)
{
    static const struct {
        cl_device_info name;
        const char *text;
    } texts[] = {
        {CL_DEVICE_NAME, BACKEND_DEVICE_NAME},
        {CL_DEVICE_VENDOR, "clgrade"},
        {CL_DRIVER_VERSION, "1.0"},
        {CL_DEVICE_PROFILE, "FULL_PROFILE"},
        {CL_DEVICE_VERSION, VERSION},
        {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 "},
        {CL_DEVICE_EXTENSIONS, EXTENSIONS},
        {CL_DEVICE_BUILT_IN_KERNELS, ""},
        {CL_DEVICE_IL_VERSION, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i].name == name)
            return texts[i].text;
    return NULL;
}

/* Each row holds for the names from first to last. */
static cl_int device_number(cl_device_info name, Reply reply)
{
#define SMALL(first, last, number)                                                                 \
    {                                                                                              \
        CL_DEVICE_##first, CL_DEVICE_##last, sizeof(cl_uint), number                               \
    }
#define LARGE(first, last, number)                                                                 \
    {                                                                                              \
        CL_DEVICE_##first, CL_DEVICE_##last, sizeof(cl_ulong), number                              \
    }
#define ONE(size, name, number) size(name, name, number)
    const struct {
        cl_device_info first, last;
        size_t size;
        cl_ulong number;
    } rows[] = {
        ONE(LARGE, TYPE, CL_DEVICE_TYPE_GPU),
        ONE(SMALL, VENDOR_ID, VENDOR_ID),
        ONE(SMALL, MAX_COMPUTE_UNITS, GPU_UNITS),
        ONE(SMALL, MAX_WORK_ITEM_DIMENSIONS, 3),
        ONE(LARGE, MAX_WORK_GROUP_SIZE, GPU_MAX_GROUP_ITEMS),
        SMALL(PREFERRED_VECTOR_WIDTH_CHAR, PREFERRED_VECTOR_WIDTH_DOUBLE, 1),
        ONE(SMALL, MAX_CLOCK_FREQUENCY, BACKEND_MEGAHERTZ),
        ONE(SMALL, ADDRESS_BITS, 64),
        SMALL(MAX_READ_IMAGE_ARGS, MAX_WRITE_IMAGE_ARGS, 0),
        ONE(LARGE, MAX_MEM_ALLOC_SIZE, GPU_FACTS->max_buffer_bytes),
        LARGE(IMAGE2D_MAX_WIDTH, IMAGE3D_MAX_DEPTH, 0),
        ONE(SMALL, IMAGE_SUPPORT, CL_FALSE),
        ONE(LARGE, MAX_PARAMETER_SIZE, 4096),
        ONE(SMALL, MAX_SAMPLERS, 0),
        ONE(SMALL, MEM_BASE_ADDR_ALIGN, 8 * DRIVER_ALIGNMENT),
        ONE(SMALL, MIN_DATA_TYPE_ALIGN_SIZE, DRIVER_ALIGNMENT),
        ONE(LARGE, SINGLE_FP_CONFIG, FLOATS),
        ONE(SMALL, GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
        ONE(SMALL, GLOBAL_MEM_CACHELINE_SIZE, 128),
        ONE(LARGE, GLOBAL_MEM_CACHE_SIZE, GPU_FACTS->cache_bytes),
        ONE(LARGE, GLOBAL_MEM_SIZE, BACKEND_MEMORY_BYTES),
        ONE(LARGE, MAX_CONSTANT_BUFFER_SIZE, BACKEND_CONSTANT_BYTES),
        ONE(SMALL, MAX_CONSTANT_ARGS, 9),
        ONE(SMALL, LOCAL_MEM_TYPE, CL_LOCAL),
        ONE(LARGE, LOCAL_MEM_SIZE, GPU_LOCAL_BYTES),
        ONE(SMALL, ERROR_CORRECTION_SUPPORT, CL_FALSE),
        ONE(LARGE, PROFILING_TIMER_RESOLUTION, 1),
        SMALL(ENDIAN_LITTLE, COMPILER_AVAILABLE, CL_TRUE),
        ONE(LARGE, EXECUTION_CAPABILITIES, CL_EXEC_KERNEL),
        ONE(LARGE, QUEUE_ON_HOST_PROPERTIES,
            CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        ONE(LARGE, PLATFORM, (uintptr_t)DRIVER_PLATFORM),
        ONE(LARGE, DOUBLE_FP_CONFIG, FLOATS),
        ONE(LARGE, HALF_FP_CONFIG, 0),
        SMALL(PREFERRED_VECTOR_WIDTH_HALF, HOST_UNIFIED_MEMORY, 0),
        SMALL(NATIVE_VECTOR_WIDTH_CHAR, NATIVE_VECTOR_WIDTH_DOUBLE, 1),
        ONE(SMALL, NATIVE_VECTOR_WIDTH_HALF, 0),
        ONE(SMALL, LINKER_AVAILABLE, CL_TRUE),
        LARGE(IMAGE_MAX_BUFFER_SIZE, PARENT_DEVICE, 0),
        ONE(SMALL, PARTITION_MAX_SUB_DEVICES, 0),
        LARGE(PARTITION_PROPERTIES, PARTITION_TYPE, 0),
        SMALL(REFERENCE_COUNT, PREFERRED_INTEROP_USER_SYNC, 1),
        ONE(LARGE, PRINTF_BUFFER_SIZE, 1 << 20),
        SMALL(IMAGE_PITCH_ALIGNMENT, MAX_READ_WRITE_IMAGE_ARGS, 0),
        LARGE(MAX_GLOBAL_VARIABLE_SIZE, QUEUE_ON_DEVICE_PROPERTIES, 0),
        SMALL(QUEUE_ON_DEVICE_PREFERRED_SIZE, MAX_ON_DEVICE_EVENTS, 0),
        LARGE(SVM_CAPABILITIES, GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 0),
        SMALL(MAX_PIPE_ARGS, PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0),
        ONE(SMALL, MAX_NUM_SUB_GROUPS, GPU_MAX_GROUP_ITEMS / WARP_LANES),
        ONE(SMALL, SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_FALSE),
        ONE(SMALL, NUMERIC_VERSION, CL_MAKE_VERSION(3, 0, 0)),
        LARGE(ATOMIC_MEMORY_CAPABILITIES, ATOMIC_FENCE_CAPABILITIES, ORDERS),
        ONE(SMALL, NON_UNIFORM_WORK_GROUP_SUPPORT, CL_FALSE),
        ONE(LARGE, PREFERRED_WORK_GROUP_SIZE_MULTIPLE, WARP_LANES),
        SMALL(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE),
        ONE(LARGE, DEVICE_ENQUEUE_CAPABILITIES, 0),
        ONE(SMALL, PIPE_SUPPORT, CL_FALSE),
        ONE(SMALL, COMPUTE_CAPABILITY_MAJOR_NV, BACKEND_CUDA_MAJOR),
        ONE(SMALL, COMPUTE_CAPABILITY_MINOR_NV, 0),
        ONE(SMALL, REGISTERS_PER_BLOCK_NV, BACKEND_REGISTERS),
        ONE(SMALL, WARP_SIZE_NV, WARP_LANES),
        SMALL(GPU_OVERLAP_NV, INTEGRATED_MEMORY_NV, CL_FALSE),
        {PCI_BUS_ID_NV, PCI_BUS_ID_NV, sizeof(cl_uint), BACKEND_PCI_BUS},
        {PCI_SLOT_ID_NV, PCI_SLOT_ID_NV, sizeof(cl_uint), 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (name >= rows[i].first && name <= rows[i].last)
            return reply_bytes(reply, &rows[i].number, rows[i].size);
    return CL_INVALID_VALUE;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, REPLY_PARAMETERS)
{
    if (device != DRIVER_DEVICE)
        return CL_INVALID_DEVICE;
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        return REPLY_WITH(size_t, GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_ITEMS, GPU_MAX_GROUP_DEPTH);
    const char *text = device_text(name);
    return text ? REPLY_TEXT(text) : device_number(name, REPLY);
}

static cl_int count_device(cl_device_id device)
{
    return device == DRIVER_DEVICE ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_context create_context(const cl_context_properties *properties G_GNUC_UNUSED,
                                 cl_uint count, const cl_device_id *devices,
                                 ContextCallback callback, void *data, cl_int *status)
{
    if (!count || !devices || (data && !callback))
        return handle_refuse(status, CL_INVALID_VALUE);
    if (*devices != DRIVER_DEVICE)
        return handle_refuse(status, CL_INVALID_DEVICE);
    return handle_new(KIND_CONTEXT, sizeof(Handle), NULL, status);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, ContextCallback callback,
                                           void *data, cl_int *status)
{
    if (check_type(type) != CL_SUCCESS)
        return handle_refuse(status, check_type(type));
    return create_context(properties, 1, &(cl_device_id){DRIVER_DEVICE}, callback, data, status);
}

static cl_int get_context_info(cl_context context, cl_context_info name, REPLY_PARAMETERS)
{
    if (!handle_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, ((const Handle *)context)->references);
    case CL_CONTEXT_NUM_DEVICES:
        return REPLY_WITH(cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return REPLY_WITH(cl_device_id, DRIVER_DEVICE);
    case CL_CONTEXT_PROPERTIES:
        return REPLY_WITH(intptr_t, CL_CONTEXT_PLATFORM, (intptr_t)DRIVER_PLATFORM, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int unload_compiler(cl_platform_id platform G_GNUC_UNUSED)
{
    return CL_SUCCESS;
}

void device_install(cl_icd_dispatch *table)
{
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_devices;
    table->clGetDeviceInfo = get_device_info;
    table->clRetainDevice = table->clReleaseDevice = count_device;
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clGetContextInfo = get_context_info;
    table->clUnloadPlatformCompiler = unload_compiler;
}
