/* confinement.h: what a confined worker may still do. */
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
