/* gpu.h: the virtual GPU's limits, and how a run on it can be asked for and can end. */
#pragma once

#include "task/clgrade_task.h"

enum {
    GPU_MAX_GROUP_ITEMS = 1024,
    GPU_MAX_GROUP_DEPTH = 64, /* In dimension 2. */
    GPU_LOCAL_BYTES = 48 << 10,
    GPU_PRIVATE_BYTES = 512 << 10,
    GPU_UNITS = 132,
};

/* What every submission's launch is told about the device, so that it is the same everywhere. These
 * are an NVIDIA H100's figures. */
#define GPU_FACTS                                                                                  \
    (&(const clg_device){.is_gpu = 1,                                                              \
                         .compute_units = GPU_UNITS,                                               \
                         .max_group_size = GPU_MAX_GROUP_ITEMS,                                    \
                         .local_bytes = GPU_LOCAL_BYTES,                                           \
                         .cache_bytes = (uint64_t)GPU_UNITS << 19,                                 \
                         .max_buffer_bytes = (uint64_t)16 << 30})

/* What a buffer is when a run starts. */
typedef enum {
    BUFFER_INPUT,   /* Has data, and must not be written. */
    BUFFER_DATA,    /* Has data. */
    BUFFER_OUTPUT,  /* Is unset, and must not be so at the end. */
    BUFFER_SCRATCH, /* Is unset. */
    BUFFER_PARTIAL, /* Has data wherever it does not hold the poison. */
} BufferRole;

/* Lanes, warps and groups go in the order of their indices, with these bits flipped. */
typedef enum {
    ORDER_FORWARD = 0,
    ORDER_REVERSED = 31,
    ORDER_SHUFFLED = 10,
} RunOrder;

typedef enum {
    RUN_FINISHED,
    RUN_OVER_WORK,
    RUN_OVER_OUTPUT,
    RUN_LARGE_GROUP, /* These three are launches that no GPU accepts. */
    RUN_LARGE_LOCAL,
    RUN_LARGE_PRIVATE,
    RUN_UNSUPPORTED,
} RunEnding;
