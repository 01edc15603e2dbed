/* joining.h: nvcc joins a thread's accesses to the words of one aligned 16 bytes of shared memory
 * into one access. NVIDIA's OpenCL compiler does not. */
#pragma once

#include "vgpu/report.h"

typedef struct {
    WideAccess *wide; /* NULL if the access cannot be joined with any. */
    bool follows;     /* An earlier access has paid for it. */
    bool is_new_word;
} Joining;

/* Call it once for each access whose cost is counted. */
Joining joining_note(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes);
