/* memory.h: allocates the virtual GPU's memory. Pages exist only once they are used, so a few
 * groups can run on buffers of any size. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The state of a piece of memory, and why a register is unset. Other values index the origins. */
enum {
    STATE_UNTOUCHED,
    STATE_SET,
    FIRST_ORIGIN,
    ORIGIN_UNKNOWN = G_MAXUINT16, /* Data that a run of only some groups does not have. */
};

/* Who used a piece of memory, and when. */
typedef union {
    struct {
        guint32 tick : 31;
        /* The cell is set, and until the next barrier further reads would add nothing. */
        guint32 is_settled : 1;
        guint16 pc;
        guint16 item : 11, is_atomic : 1, is_volatile : 1;
        guint16
            has_second : 1; /* An earlier access that this one does not stand for is kept too. */
        guint16 spare : 2;  /* Named, so that every initialiser clears it. */
    };
    guint32 stamp; /* The first two, so that one comparison finds a read settled since some tick. */
    guint64 whole;
} Access;

/* What untouched memory holds. */
typedef enum {
    CONTENT_DATA,
    CONTENT_UNSET,
    CONTENT_DATA_OR_POISON,
    CONTENT_PATTERN,
    CONTENT_UNKNOWN,
} Content;

/* A buffer, a variable of the program's, or all of a group's local memory. Its records are for
 * cells of 1 << shift bytes, and are NULL where nothing may write. */
typedef struct {
    char *data;
    guint64 bytes;
    Content content;
    guint32 pattern;
    guint64 period;  /* Unless zero, data has only this many bytes, which repeat. */
    bool is_written; /* By a kernel. */
    guint shift;
    guint16 *states;
    Access *writes[2], *reads[2]; /* The latest, and the second. */
    void *mapping;                /* Of the data. */
    size_t mapping_bytes, records_bytes;
} Memory;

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
