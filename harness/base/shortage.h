/* shortage.h: whether this machine withholds something that a submission is promised. A small
 * kernel may pass under a limit that a larger, equally right one fails. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    guint64 memory_bytes; /* Besides what a driver and its threads map. */
    guint64 disk_bytes;   /* In the folder for temporary files. */
    guint64 file_bytes;
    int tasks; /* Processes and threads. */
} Needs;

enum {
    /* Each worker's threads get this much, whatever `ulimit -s` says. */
    SHORTAGE_STACK_BYTES = 8 << 20,
};

/* Fails with an ERROR_MACHINE that names what is short, and how to provide it. */
bool shortage_check(const Needs *needs, GError **error);
