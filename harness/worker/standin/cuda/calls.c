/* Records calls, and keeps their errors. */
#include "worker/standin/cuda/runtime.h"

static _Thread_local CudaError last_error;

Call cuda_begin(RecordKind kind, CudaFunction function, const void *object)
{
    Call call = call_begin(kind, object);
    call.record.cuda_function = function;
    if (call.record.status)
        call.record.status =
            kind == RECORD_CREATE_BUFFER ? CUDA_OUT_OF_MEMORY : CUDA_OUT_OF_RESOURCES;
    if (call.is_real)
        guard_lift();
    return call;
}

CudaError cuda_end(Call *call)
{
    return cuda_result(call_end(call, call->data, call->data ? call->record.transfer.bytes : 0));
}

Call cuda_implied(const Call *cause, RecordKind kind, const void *object)
{
    return (Call){.record = {.kind = kind,
                             .cuda_function = CUDA_IMPLIED,
                             .site = cause->record.site,
                             .object = (uintptr_t)object},
                  .is_real = cause->is_real};
}

void cuda_record(const Call *implied, const char *text)
{
    const size_t data_bytes = implied->data ? implied->record.transfer.bytes : 0;
    log_record(implied->record, text ?: implied->data, text ? strlen(text) : data_bytes);
}

CudaError cuda_result(CudaError code)
{
    last_error = code ?: last_error;
    return code;
}

bool cuda_require(Call *call, bool holds, CudaError code)
{
    if (!holds && !call->record.status)
        call->record.status = code;
    return !call->record.status;
}

EXPORTED CudaError cudaPeekAtLastError(void)
{
    return last_error;
}

EXPORTED CudaError cudaGetLastError(void)
{
    const CudaError code = last_error;
    last_error = CUDA_OK;
    return code;
}

static const char *describe(CudaError code, bool by_name)
{
    static const struct {
        CudaError code;
        const char *name, *text;
    } errors[] = {
        {CUDA_OK, "cudaSuccess", "no error"},
        {CUDA_INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"},
        {CUDA_OUT_OF_MEMORY, "cudaErrorMemoryAllocation", "out of memory"},
        {CUDA_INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration",
         "invalid configuration argument"},
        {CUDA_INVALID_DIRECTION, "cudaErrorInvalidMemcpyDirection", "invalid copy direction"},
        {CUDA_INVALID_FUNCTION, "cudaErrorInvalidDeviceFunction", "invalid device function"},
        {CUDA_INVALID_DEVICE, "cudaErrorInvalidDevice", "invalid device ordinal"},
        {CUDA_INVALID_HANDLE, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
        {CUDA_OUT_OF_RESOURCES, "cudaErrorLaunchOutOfResources",
         "too many resources requested for launch"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (errors[i].code == code)
            return by_name ? errors[i].name : errors[i].text;
    return "unrecognized error code";
}

EXPORTED const char *cudaGetErrorString(CudaError code)
{
    return describe(code, false);
}

EXPORTED const char *cudaGetErrorName(CudaError code)
{
    return describe(code, true);
}

/* A recording has no way to say what these do. */
#define LACKED(X)                                                                                  \
    X(cudaMemcpyToSymbol)                                                                          \
    X(cudaMemcpyToSymbolAsync)                                                                     \
    X(cudaMemcpyFromSymbol)                                                                        \
    X(cudaMemcpyFromSymbolAsync)                                                                   \
    X(cudaGetSymbolAddress)                                                                        \
    X(cudaMallocArray)                                                                             \
    X(cudaMallocPitch)                                                                             \
    X(cudaMemcpy2D)                                                                                \
    X(cudaCreateTextureObject)                                                                     \
    X(cudaHostGetDevicePointer)                                                                    \
    X(cudaStreamBeginCapture)                                                                      \
    X(cudaGraphCreate)                                                                             \
    X(cudaLaunchCooperativeKernel)                                                                 \
    X(cuModuleLoad)                                                                                \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleLoadDataEx)                                                                          \
    X(cuMemAlloc_v2)
#define X(function)                                                                                \
    EXPORTED void function(void)                                                                   \
    {                                                                                              \
        backend_give_up(#function);                                                                \
    }
LACKED(X)
#undef X

/* NVIDIA's runtime and libraries start with one of these. */
EXPORTED void cuGetExportTable(void)
{
    backend_give_up("one of this program's CUDA calls or libraries");
}
ALSO_NAMED(cuGetProcAddress, cuGetExportTable);
ALSO_NAMED(cuGetProcAddress_v2, cuGetExportTable);
