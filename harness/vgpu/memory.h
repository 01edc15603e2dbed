/* memory.h: allocates the virtual GPU's memory. Pages exist only once they are used, so a few
 * groups can run on buffers of any size. */
#pragma once

#include "vgpu/machine.h"

/* Zeros. The worker ends if the machine refuses, as it does when GLib has no memory. */
void *memory_reserve(size_t bytes, bool is_dense);

/* is_dense says that most of it will be used. */
void memory_init(Memory *memory, guint64 bytes, Content content, bool is_dense);

/* Takes the data from a file instead. Writes reach the file only if it is shared. */
bool memory_init_from(Memory *memory, guint64 bytes, Content content, int descriptor, size_t offset,
                      bool is_shared, GError **error);

/* For memory that may be written. smallest_access is in bytes. */
void memory_add_records(Memory *memory, guint smallest_access, bool is_dense);

/* Makes all of it untouched again, with that content. */
void memory_forget(Memory *memory, Content content);

/* As the host's commands do. */
void memory_fill(Memory *memory, guint64 offset, guint64 bytes, guint32 pattern);
void memory_copy(Memory *to, guint64 to_offset, const Memory *from, guint64 from_offset,
                 guint64 bytes);

/* The state of the cell at that offset: STATE_SET, STATE_UNTOUCHED for one that is unset and has no
 * origin yet, or an origin. Gives an untouched cell the data that it stands for. */
guint16 memory_state(const Memory *memory, guint64 offset);

void memory_clear(Memory *memory);
