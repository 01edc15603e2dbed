/* The one device, as the runtime and the driver describe it. */
#include "worker/standin/cuda/runtime.h"

enum {
    USUAL_VERSION = 13000,
    UNIT_THREADS = 2048,
    UNIT_BLOCKS = 32,
    ALLOCATION_GRAIN = 512,
};

/* By the numbers of cudaDeviceAttr, which the driver shares. The others are zero. */
static guint64 attribute_value(int attribute)
{
    const guint64 values[] = {
        [1] = GPU_MAX_GROUP_ITEMS,
        [2] = GPU_MAX_GROUP_ITEMS,
        [3] = GPU_MAX_GROUP_ITEMS,
        [4] = GPU_MAX_GROUP_DEPTH,
        [5] = G_MAXINT32, /* Blocks along x, y and z. */
        [6] = G_MAXUINT16,
        [7] = G_MAXUINT16,
        [8] = GPU_LOCAL_BYTES,
        [9] = BACKEND_CONSTANT_BYTES,
        [10] = WARP_LANES,
        [12] = BACKEND_REGISTERS,
        [13] = BACKEND_MEGAHERTZ * 1000UL,
        [14] = ALLOCATION_GRAIN,
        [16] = GPU_UNITS,
        [33] = BACKEND_PCI_BUS,
        [36] = 2619000, /* The memory's clock in kHz, and its width in bits. */
        [37] = 5120,
        [38] = GPU_FACTS->cache_bytes,
        [39] = UNIT_THREADS,
        [41] = true, /* Unified addressing. */
        [75] = BACKEND_CUDA_MAJOR,
        [81] = GPU_LOCAL_BYTES,
        [82] = BACKEND_REGISTERS,
        [83] = true, /* Managed memory. */
        [97] = GPU_LOCAL_BYTES,
        [106] = UNIT_BLOCKS,
    };
    return attribute == NOTE_TOTAL_MEMORY             ? BACKEND_MEMORY_BYTES
           : (size_t)attribute < G_N_ELEMENTS(values) ? values[attribute]
                                                      : 0;
}

static CudaError give(int *to, int value, int device)
{
    if (to && !device)
        *to = value;
    return cuda_result(!to ? CUDA_INVALID_VALUE : device ? CUDA_INVALID_DEVICE : CUDA_OK);
}

EXPORTED CudaError cudaDeviceGetAttribute(int *value, int attribute, int device)
{
    return give(value, attribute_value(attribute), device);
}
ALSO_NAMED(cuDeviceGetAttribute, cudaDeviceGetAttribute);

EXPORTED CudaError cudaGetDeviceProperties(char *properties, int device)
{
    const Note *note = modules_note();
    if (!note)
        backend_give_up("a CUDA program that has no .cu file");
    if (!properties || device)
        return give((int *)properties, 0, device);
    memset(properties, 0, note->properties_bytes);
    memcpy(properties, BACKEND_DEVICE_NAME, sizeof BACKEND_DEVICE_NAME);
    for (const int(*field)[3] = note->fields; (*field)[0]; field++)
        memcpy(properties + (*field)[1], &(guint64){attribute_value((*field)[0])}, (*field)[2]);
    return CUDA_OK;
}
ALSO_NAMED(cudaGetDeviceProperties_v2, cudaGetDeviceProperties);

EXPORTED CudaError cudaGetDeviceCount(int *count)
{
    return give(count, 1, 0);
}
ALSO_NAMED(cuDeviceGetCount, cudaGetDeviceCount);

EXPORTED CudaError cudaGetDevice(int *device)
{
    return give(device, 0, 0);
}

EXPORTED CudaError cuDeviceGet(int *device, int ordinal)
{
    return give(device, 0, ordinal);
}

EXPORTED CudaError cudaSetDevice(int device)
{
    return give(&(int){0}, 0, device);
}

EXPORTED CudaError cudaRuntimeGetVersion(int *version)
{
    return give(version, modules_note() ? modules_note()->version : USUAL_VERSION, 0);
}
ALSO_NAMED(cudaDriverGetVersion, cudaRuntimeGetVersion);
ALSO_NAMED(cuDriverGetVersion, cudaRuntimeGetVersion);

EXPORTED CudaError cuDeviceGetName(char *name, int room, int device)
{
    g_strlcpy(name, BACKEND_DEVICE_NAME, room);
    return cudaSetDevice(device);
}

EXPORTED CudaError cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    if (free_bytes)
        *free_bytes = BACKEND_MEMORY_BYTES;
    if (total_bytes)
        *total_bytes = BACKEND_MEMORY_BYTES;
    return CUDA_OK;
}
ALSO_NAMED(cuMemGetInfo_v2, cudaMemGetInfo);

EXPORTED CudaError cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *function G_GNUC_UNUSED, int threads)
{
    return give(blocks, MIN(UNIT_THREADS / MAX(threads, 1), UNIT_BLOCKS), 0);
}
ALSO_NAMED(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
           cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

/* Every context is the same one. The versions differ only in later parameters. */
EXPORTED CudaError cuCtxCreate_v2(void **context)
{
    static char only;
    *context = &only;
    return CUDA_OK;
}
ALSO_NAMED(cuCtxCreate_v3, cuCtxCreate_v2);
ALSO_NAMED(cuCtxCreate_v4, cuCtxCreate_v2);
ALSO_NAMED(cuCtxGetCurrent, cuCtxCreate_v2);
ALSO_NAMED(cuDevicePrimaryCtxRetain, cuCtxCreate_v2);

/* These set up or tune what the virtual GPU does not have. */
EXPORTED CudaError cuInit(void)
{
    return CUDA_OK;
}
ALSO_NAMED(cuCtxDestroy_v2, cuInit);
ALSO_NAMED(cuCtxSetCurrent, cuInit);
ALSO_NAMED(cuDevicePrimaryCtxRelease_v2, cuInit);
ALSO_NAMED(cudaSetDeviceFlags, cuInit);
ALSO_NAMED(cudaDeviceSetLimit, cuInit);
ALSO_NAMED(cudaDeviceSetCacheConfig, cuInit);
ALSO_NAMED(cudaFuncSetCacheConfig, cuInit);
ALSO_NAMED(cudaHostRegister, cuInit);
ALSO_NAMED(cudaHostUnregister, cuInit);
ALSO_NAMED(cudaMemPrefetchAsync, cuInit);
ALSO_NAMED(cudaMemAdvise, cuInit);
ALSO_NAMED(cudaProfilerStart, cuInit);
ALSO_NAMED(cudaProfilerStop, cuInit);
