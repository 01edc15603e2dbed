/* record.h: the file that the recording layer writes: Records, each followed by its payload. The
 * layer lives in the student's process, so this header needs nothing but the C library. */
#pragma once

#include <stdint.h>

/* The layer's settings, in the program's environment. */
#define RECORD_FILE_VARIABLE "CLGRADE_RECORDING"
/* Set: run every command as it is, and try no failure. */
#define RECORD_PLAIN_VARIABLE "CLGRADE_RECORD_PLAINLY"
/* Set: let a CPU pass for a GPU if there is none. */
#define RECORD_POSE_VARIABLE "CLGRADE_POSE_AS_GPU"
/* The top of the project, ending with a slash. CUDA's kernels are compiled from its files. */
#define RECORD_ROOT_VARIABLE "CLGRADE_PROJECT"
/* A file of data to send in place of the program's. Each entry is a uint64_t count of bytes, the
 * bytes that an upload starts with, and as many to replace them. */
#define RECORD_REPLACE_VARIABLE "CLGRADE_REPLACE"

/* A program that needs what the virtual GPU lacks ends with RECORD_UNSUPPORTED_STATUS. Its last
 * line starts with this, and goes on to name the thing. */
#define RECORD_UNSUPPORTED_LINE "clgrade: the virtual GPU cannot run "

enum {
    RECORD_UNSUPPORTED_STATUS = 117,
    RECORD_MAX_BYTES = 32 << 20,
    /* Of a transfer whose data is kept, and of all such data. */
    RECORD_MAX_DATA_BYTES = 5 << 20,
    RECORD_MAX_ALL_DATA_BYTES = 20 << 20,
    RECORD_MAX_FRAMES = 16,
    RECORD_MAX_PROBES = 64,
    RECORD_MAX_PROBE_OUTPUT = 16 << 10,
};

/* X(kind, function): the OpenCL calls, with their payloads. Those that set up end with BUILD, and
 * those whose failure is tried end with FINISH. A transfer's payload is its data, the first time
 * that data with that hash is seen. */
#define RECORD_CALLS(X)                                                                            \
    X(CREATE_CONTEXT, clCreateContext)                                                             \
    X(CREATE_CONTEXT_FROM_TYPE, clCreateContextFromType)                                           \
    X(CREATE_QUEUE, clCreateCommandQueue)                                                          \
    X(CREATE_QUEUE_WITH_PROPERTIES, clCreateCommandQueueWithProperties)                            \
    X(CREATE_EVENT, clCreateUserEvent) /* Only for CUDA. */                                        \
    X(CREATE_BUFFER, clCreateBuffer)                                                               \
    X(CREATE_SUB_BUFFER, clCreateSubBuffer)                                                        \
    X(CREATE_PROGRAM, clCreateProgramWithSource) /* The source. */                                 \
    X(CREATE_KERNEL, clCreateKernel)             /* Its name. */                                   \
    X(BUILD, clBuildProgram)                     /* The options. */                                \
    X(SET_ARGUMENT, clSetKernelArg)                                                                \
    X(LAUNCH, clEnqueueNDRangeKernel)                                                              \
    X(READ, clEnqueueReadBuffer)                                                                   \
    X(WRITE, clEnqueueWriteBuffer)                                                                 \
    X(COPY, clEnqueueCopyBuffer)                                                                   \
    X(FILL, clEnqueueFillBuffer)                                                                   \
    X(MAP, clEnqueueMapBuffer)                                                                     \
    X(UNMAP, clEnqueueUnmapMemObject)                                                              \
    X(WAIT, clWaitForEvents)                                                                       \
    X(FINISH, clFinish)                                                                            \
    X(CREATE_KERNELS, clCreateKernelsInProgram) /* One record for each, with its name. */          \
    X(EVENT_INFO, clGetEventInfo)                                                                  \
    X(PROFILING_INFO, clGetEventProfilingInfo)                                                     \
    X(RETAIN, clRetain)                                                                            \
    X(RELEASE, clRelease)                                                                          \
    X(OTHER, other) /* The name of a function whose effect is not recorded. */

typedef enum {
#define X(kind, function) RECORD_##kind,
    RECORD_CALLS(X)
#undef X
    RECORD_CALL_KINDS,
    RECORD_SITE = RECORD_CALL_KINDS, /* Payload: a stack, as addresses in the program's file. */
    RECORD_CLOCK,                    /* The program read a clock. */
    RECORD_TOUCH,                    /* It used the target of a read that it had not waited for. */
    RECORD_PROBE,      /* A copy of it saw the next call fail. Payload: what the copy printed. */
    RECORD_CPU_CHOSEN, /* Offered a CPU and a GPU, it made a context for the CPU alone. */
    RECORD_FULL,       /* The file reached its limit. */
    RECORD_KINDS,
} RecordKind;

/* A CUDA call has the kind of the OpenCL call that does the same, and one of these as well. */
#define RECORD_CUDA_CALLS(X)                                                                       \
    X(cudaMalloc)                                                                                  \
    X(cudaMallocManaged)                                                                           \
    X(cudaFree)                                                                                    \
    X(cudaMemcpy)                                                                                  \
    X(cudaMemcpyAsync)                                                                             \
    X(cudaMemset)                                                                                  \
    X(cudaMemsetAsync)                                                                             \
    X(cudaLaunchKernel)                                                                            \
    X(cudaDeviceSynchronize)                                                                       \
    X(cudaDeviceReset)                                                                             \
    X(cudaStreamCreate)                                                                            \
    X(cudaStreamDestroy)                                                                           \
    X(cudaStreamSynchronize)                                                                       \
    X(cudaStreamQuery)                                                                             \
    X(cudaEventCreate)                                                                             \
    X(cudaEventDestroy)                                                                            \
    X(cudaEventSynchronize)                                                                        \
    X(cudaEventQuery)                                                                              \
    X(cudaEventElapsedTime)

typedef enum {
    CUDA_NONE,
    CUDA_IMPLIED, /* No call of the program's: CUDA does it unasked, as it does a build. */
#define X(function) CUDA_##function,
    RECORD_CUDA_CALLS(X)
#undef X
    CUDA_FUNCTIONS,
} CudaFunction;

enum {
    TRANSFER_BLOCKING = 1,
    TRANSFER_HAS_DATA = 2,  /* The host's bytes go to the buffer. */
    TRANSFER_DESCRIBED = 4, /* hash, body_bytes and pattern are set. */
    TRANSFER_ZERO_COPY = 8, /* The host's memory is the buffer's own. */
    TRANSFER_READS = 16,    /* The buffer's bytes go to the host. */
    TRANSFER_READ_ONLY = 32,
};

typedef enum {
    PROBE_UNKNOWN,      /* It crashed, ran out of time or asked what only a device knows. */
    PROBE_STOPPED,      /* It aborted or exited with a failure. */
    PROBE_FINISHED,     /* It exited with success. */
    PROBE_USED_RESULTS, /* It went on to use what it had read from the device. */
} ProbeEnding;

typedef struct {
    uint64_t ending;
    uint64_t calls; /* Made after the failed one. */
    uint64_t path;  /* Their sites, through record_fold. */
    uint64_t asked_for_log;
} RecordProbe;

typedef struct {
    uint16_t kind, cuda_function;
    uint32_t site; /* A hash of the stack. */
    int32_t status;
    uint32_t payload_bytes;
    uint64_t object; /* The handle that was made or acted on. */
    uint64_t event;
    union {
        uint64_t program; /* Of a new kernel. */
        struct {
            uint64_t offset, bytes, flags;
            uint64_t source, source_offset; /* Of a copy or a sub-buffer. */
            uint64_t hash;
            uint64_t body_bytes, pattern; /* The data after the body repeats these 32 bits. */
        } transfer;
        struct {
            uint64_t index, bytes;
            uint64_t bits[4]; /* Zeros if it is longer. */
            uint64_t is_null;
            uint64_t refused_bytes; /* The size as given, if the driver would not take it. */
            uint64_t offset;        /* Of a pointer into a buffer. */
        } argument;
        struct {
            uint64_t global[3], local[3], offset[3];
        } launch;
        RecordProbe probe;
    };
} Record;

static inline uint64_t record_fold(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}
