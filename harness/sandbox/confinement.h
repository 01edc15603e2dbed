/* confinement.h: what a confined worker may still do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool runs_tools;    /* May start programs, such as the linker. */
    bool runs_projects; /* And besides, a student's build system and the program it builds. */
    bool uses_gpu;
    const char *driver_folder; /* Where the OpenCL driver's library is; may be NULL. */
    char *const *toolchain;    /* More folders to read and run, up to a NULL; may be NULL. */
    size_t file_bytes;         /* The largest file; 0 for PROCESS_MAX_FILE_BYTES. */
    size_t memory_bytes;       /* Further address space, as a backstop; 0 for no limit. */
} Confinement;
