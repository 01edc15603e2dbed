/* runtime.h: a stand-in for CUDA's runtime and driver libraries. It runs a host program's launches
 * on the virtual GPU, and records its calls as the OpenCL layer does, whose code it includes.
 *
 * It is preloaded, so its functions hide those of NVIDIA's runtime. A function that it lacks goes
 * to that runtime, which asks this library for the driver, and the program ends as unsupported. */
#pragma once

#include "worker/record/layer.h"
#include "worker/standin/backend.h"

/* The codes that the runtime and the driver both give. */
typedef enum {
    CUDA_OK = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_INVALID_CONFIGURATION = 9,
    CUDA_INVALID_DIRECTION = 21,
    CUDA_INVALID_FUNCTION = 98,
    CUDA_INVALID_DEVICE = 101,
    CUDA_INVALID_HANDLE = 400,
    CUDA_OUT_OF_RESOURCES = 701,
} CudaError;

typedef struct {
    unsigned x, y, z;
} Dim3;

/* What nvcc_note.cuh says of one file. */
typedef struct {
    const char *file;
    /* After an "x" and in hexadecimal: the project's root, the current folder and the arguments,
     * with a NUL after each. */
    const char *command;
    int version, properties_bytes;
    const int (*fields)[3]; /* Of cudaDeviceProp: an attribute, its offset and its size. */
} Note;

enum {
    NOTE_MARK = 0xC16AADE,
    NOTE_TOTAL_MEMORY = -1, /* As an attribute. */
};

/* Declares a second name for a function. */
#define ALSO_NAMED(name, function) EXPORTED typeof(function)(name) __attribute__((alias(#function)))

/* calls.c */

/* As call_begin and call_end. The second keeps an error for cudaGetLastError. The first may fork a
 * probe, which could never take a lock that was held then, so BACKEND_LOCKED comes after it. */
Call cuda_begin(RecordKind kind, CudaFunction function, const void *object);
CudaError cuda_end(Call *call);

/* Records what OpenCL would have needed a call for, on behalf of one that has begun. */
Call cuda_implied(const Call *cause, RecordKind kind, const void *object);
void cuda_record(const Call *implied, const char *text);

/* For a call that is not recorded. */
CudaError cuda_result(CudaError code);

/* Sets the call's status, unless it has failed already. Returns whether it still stands. */
bool cuda_require(Call *call, bool holds, CudaError code);

/* modules.c */

typedef struct {
    const Kernel *code;
    Record arguments[CLG_MAX_ARGUMENTS]; /* As they were last recorded. */
} Function;

/* Compiles the kernel that a host function stands for, and records it, the first time. NULL if
 * there is no such kernel. */
Function *modules_find(const Call *cause, const void *host_function);

/* Any file's, or NULL. */
const Note *modules_note(void);

/* source.c */

typedef struct {
    char *name;     /* The kernel's, in the text. */
    char *recorded; /* The text, with markers that give its lines in the project's files. */
    const Program *program;
} KernelSource;

/* The device code of the note's file, for the kernel with that symbol. */
KernelSource source_compile(const Note *note, const char *symbol);

/* memory.c */

typedef enum {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED,
} MemoryKind;

typedef struct {
    MemoryKind kind;
    char *start;
    size_t bytes;
    Buffer *buffer; /* NULL for pinned memory, and in a probe. */
    /* Of managed memory. */
    uint64_t hash;       /* Of its data, when the host last had it. */
    bool is_with_device; /* A command has used it since the last wait. */
} Allocation;

/* The one that holds that address or ends at it; NULL for the host's ordinary memory. */
Allocation *memory_find(const void *address);
bool memory_is_device_address(uint64_t address);

/* Managed memory is recorded as copied to the device before a command, and back after a wait. */
void memory_lend(const Call *cause, Allocation *allocation);
void memory_take_back(const Call *cause);

void memory_free_all(const Call *cause);

/* streams.c */

bool streams_is_valid(const void *stream);
