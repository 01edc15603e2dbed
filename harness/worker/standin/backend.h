/* backend.h: runs a host program's kernels on the virtual GPU, inside the program's own process.
 * The stand-ins for an OpenCL driver and for CUDA's runtime share it. Nothing is checked here, and
 * nothing that it gives is trusted: the score comes from replaying the recording.
 *
 * Commands run at once. Callers hold BACKEND_LOCKED. */
#pragma once

#include "vgpu/compile.h"
#include "vgpu/gpu.h"

#define BACKEND_DEVICE_NAME "clgrade virtual GPU"
#define BACKEND_MEMORY_BYTES ((guint64)64 << 30)

enum {
    BACKEND_MEGAHERTZ = 1980,
    BACKEND_CONSTANT_BYTES = 64 << 10,
    BACKEND_REGISTERS = 64 << 10,
    BACKEND_CUDA_MAJOR = 8, /* The compute capability that CUDA is compiled for. */
    BACKEND_PCI_BUS = 1,
};

extern GRecMutex backend_mutex;
#define BACKEND_LOCKED                                                                             \
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&backend_mutex)

/* Ends the process with RECORD_UNSUPPORTED_STATUS, naming what the virtual GPU lacks. */
_Noreturn void backend_give_up(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* build.c */

void backend_load_compiler(void);

/* Compiles each source and options once. Folders of -I options are relative to the current one. */
const Compiled *backend_build(GBytes *source, bool is_cuda, const char *const *options);

/* buffer.c */

typedef struct Buffer Buffer;

/* Holds zeros, unless it lives in the program's own memory. NULL if the machine refuses. */
Buffer *buffer_new(guint64 bytes, void *own_memory);
void buffer_free(Buffer *buffer);

/* Each gives the buffer's first byte, and is good until the next launch or copy. */
const char *buffer_read(Buffer *buffer);
char *buffer_change(Buffer *buffer);
/* For a caller that is about to set that many of its bytes. */
char *buffer_overwrite(Buffer *buffer, guint64 bytes);

/* Until it is unshared as often, the program may read and change the bytes at any time. */
char *buffer_share(Buffer *buffer);
void buffer_unshare(Buffer *buffer);

guint64 buffer_hash(Buffer *buffer);

void buffer_copy(Buffer *to, guint64 to_offset, Buffer *from, guint64 from_offset, guint64 bytes);

/* Unused members must be zero. The step has an argument for each parameter: CLG_INTEGER with the
 * bits of any number, CLG_LOCAL, or CLG_BUFFER with an index from invocation_add_buffer. */
typedef struct {
    const Kernel *kernel;
    clg_step step;
    guint buffer_count;
    Buffer *buffers[CLG_MAX_ARGUMENTS];
} Invocation;

clg_argument invocation_add_buffer(Invocation *invocation, Buffer *buffer, guint64 offset);

/* Prints what the kernel prints. Returns RUN_FINISHED, or why no GPU would start it. */
RunEnding backend_launch(const Invocation *invocation);

/* Gives up if an Invocation cannot hold the kernel's arguments. */
void backend_check_parameters(const Kernel *kernel);

/* What the kernel's own variables take of that memory. */
guint64 backend_kernel_bytes(const Kernel *kernel, Space space);

/* The device's clock, in nanoseconds, after a command that handles that many bytes or work-items.
 * Its times are only plausible, but the same on every machine. */
guint64 backend_advance_clock(guint64 amount);
guint64 backend_clock(void);
