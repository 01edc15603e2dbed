// nvcc includes this in every file. When the file's kernels are registered, it tells clgrade's
// runtime where their source is and how this toolkit lays out cudaDeviceProp: see Note in runtime.h.
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#pragma GCC system_header

extern "C" {
void clgrade_register(void **, unsigned long, const void *) asm("__cudaRegisterFatBinaryEnd");
static void __cudaRegisterFatBinaryEnd(void **) asm("clgrade_register_file") __attribute__((used));

#define CLGRADE_QUOTED(text) #text
#define CLGRADE_TEXT(macro) CLGRADE_QUOTED(macro)
#define CLGRADE_FIELD(attribute, field)                                                            \
    {attribute, __builtin_offsetof(cudaDeviceProp, field), sizeof(((cudaDeviceProp *)0)->field)}

static void __cudaRegisterFatBinaryEnd(void **handle)
{
    static const int fields[][3] = {
        CLGRADE_FIELD(-1, totalGlobalMem),
        CLGRADE_FIELD(cudaDevAttrMaxThreadsPerBlock, maxThreadsPerBlock),
        CLGRADE_FIELD(cudaDevAttrMaxBlockDimX, maxThreadsDim[0]),
        CLGRADE_FIELD(cudaDevAttrMaxBlockDimY, maxThreadsDim[1]),
        CLGRADE_FIELD(cudaDevAttrMaxBlockDimZ, maxThreadsDim[2]),
        CLGRADE_FIELD(cudaDevAttrMaxGridDimX, maxGridSize[0]),
        CLGRADE_FIELD(cudaDevAttrMaxGridDimY, maxGridSize[1]),
        CLGRADE_FIELD(cudaDevAttrMaxGridDimZ, maxGridSize[2]),
        CLGRADE_FIELD(cudaDevAttrMaxSharedMemoryPerBlock, sharedMemPerBlock),
        CLGRADE_FIELD(cudaDevAttrMaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
        CLGRADE_FIELD(cudaDevAttrMaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
        CLGRADE_FIELD(cudaDevAttrTotalConstantMemory, totalConstMem),
        CLGRADE_FIELD(cudaDevAttrWarpSize, warpSize),
        CLGRADE_FIELD(cudaDevAttrMaxRegistersPerBlock, regsPerBlock),
        CLGRADE_FIELD(cudaDevAttrMaxRegistersPerMultiprocessor, regsPerMultiprocessor),
        CLGRADE_FIELD(cudaDevAttrMultiProcessorCount, multiProcessorCount),
        CLGRADE_FIELD(cudaDevAttrMaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
        CLGRADE_FIELD(cudaDevAttrMaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
        CLGRADE_FIELD(cudaDevAttrGlobalMemoryBusWidth, memoryBusWidth),
        CLGRADE_FIELD(cudaDevAttrL2CacheSize, l2CacheSize),
        CLGRADE_FIELD(cudaDevAttrPciBusId, pciBusID),
        CLGRADE_FIELD(cudaDevAttrComputeCapabilityMajor, major),
        CLGRADE_FIELD(cudaDevAttrUnifiedAddressing, unifiedAddressing),
        CLGRADE_FIELD(cudaDevAttrManagedMemory, managedMemory),
#if CUDART_VERSION < 13000
        CLGRADE_FIELD(cudaDevAttrClockRate, clockRate),
        CLGRADE_FIELD(cudaDevAttrMemoryClockRate, memoryClockRate),
#endif
        {0, 0, 0},
    };
    static const struct {
        const char *file, *command;
        int version, properties_bytes;
        const int (*fields)[3];
    } note = {__BASE_FILE__, CLGRADE_TEXT(CLGRADE_COMMAND), CUDART_VERSION, sizeof(cudaDeviceProp),
              fields};
    clgrade_register(handle, 0xC16AADE, &note);
}
}
#endif
