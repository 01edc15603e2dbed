/* confine.h: what a worker does to itself before it sees anything of a student's. It needs neither
 * root nor namespaces, and cannot be undone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool runs_tools;    /* May start programs, such as the linker. */
    bool runs_projects; /* And besides, a student's build system and the program it builds. */
    bool uses_gpu;
    const char *driver_folder; /* Where the OpenCL driver's library is; may be NULL. */
    size_t memory_bytes;       /* Further address space, as a backstop; 0 for no limit. */
} Confinement;

/* Fails with the cause and the cure where this kernel cannot confine. */
bool confine_available(GError **error);

/* Leaves the toolchain to read and the current folder to write. Call it with one thread. */
bool confine_self(const Confinement *confinement, GError **error);

/* Takes away starting threads or programs and writing files, from all threads. */
bool confine_seal(GError **error);
