/* driver.h: an OpenCL driver with one platform and one device, the virtual GPU. */
#pragma once

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "worker/standin/backend.h"

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENTS wait_count, wait_list, event

enum {
    DRIVER_ALIGNMENT = 128, /* Of a sub-buffer, in bytes. */
};

typedef enum {
    KIND_PLATFORM,
    KIND_DEVICE,
    KIND_CONTEXT,
    KIND_QUEUE,
    KIND_MEMORY,
    KIND_PROGRAM,
    KIND_KERNEL,
    KIND_EVENT,
} HandleKind;

/* Every object starts with one. None is freed, so using a released one is an error, not a crash. */
typedef struct {
    const cl_icd_dispatch *dispatch;
    HandleKind kind;
    cl_uint references;
    cl_context context;
} Handle;

/* NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's headers chose these names. */
struct _cl_command_queue {
    Handle handle;
    cl_command_queue_properties properties;
};

struct _cl_mem {
    Handle handle;
    Buffer *buffer;
    cl_mem parent;
    size_t offset, bytes;
    cl_mem_flags flags;
    char *own_memory;
    GSList *mappings, *destructors;
};

struct _cl_program {
    Handle handle;
    GBytes *source;
    char *options;
    char *binary_options; /* Those of the build that gave its binary; NULL for a source. */
    const Compiled *compiled;
};
/* NOLINTEND(bugprone-reserved-identifier) */

/* driver.c */

extern Handle driver_platform, driver_device;
#define DRIVER_PLATFORM ((cl_platform_id)(void *)&driver_platform)
#define DRIVER_DEVICE ((cl_device_id)(void *)&driver_device)

/* Zeros after the handle. Sets the status, which may be NULL, to success. */
void *handle_new(HandleKind kind, size_t size, cl_context context, cl_int *status);
/* Any pointer may be asked about. */
bool handle_is(const void *object, HandleKind kind);
/* Sets the status, which may be NULL, and returns NULL. */
void *handle_refuse(cl_int *status, cl_int code);
cl_int handle_retain(void *object, HandleKind kind);
cl_int handle_release(void *object, HandleKind kind);

/* Where the answer to a query goes. */
typedef struct {
    size_t room;
    void *value;
    size_t *size;
} Reply;
#define REPLY_PARAMETERS size_t room, void *value, size_t *size
#define REPLY ((Reply){room, value, size})

cl_int reply_bytes(Reply reply, const void *data, size_t size);
#define REPLY_WITH(Type, ...)                                                                      \
    reply_bytes(REPLY, (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}))
#define REPLY_TEXT(text) reply_bytes(REPLY, text, strlen(text) + 1)

/* queues.c */

/* Checks what every command has. */
cl_int command_check(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list);
/* Gives a command that has run its time and its event, and returns CL_SUCCESS. */
cl_int command_finish(cl_command_queue queue, cl_command_type type, guint64 amount,
                      cl_event *event);

/* Each of these files puts its functions in the table. */
void device_install(cl_icd_dispatch *table);
void queues_install(cl_icd_dispatch *table);
void memory_install(cl_icd_dispatch *table);
void transfers_install(cl_icd_dispatch *table);
void programs_install(cl_icd_dispatch *table);
void kernels_install(cl_icd_dispatch *table);
