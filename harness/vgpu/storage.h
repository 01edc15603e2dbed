/* storage.h: the memory that a plan's launches share. */
#pragma once

#include "vgpu/machine.h"

typedef struct {
    const clg_plan *plan;
    Memory buffers[CLG_MAX_BUFFERS];
    BufferRole roles[CLG_MAX_BUFFERS];
    GHashTable *variables; /* Variable -> Memory, for those of the program as a whole. */
} Storage;

/* Its buffers have no memory yet. */
Storage storage_new(const clg_plan *plan);

/* Runs a fill or a copy. */
void storage_transfer(Storage *storage, const clg_step *step);

void storage_clear(Storage *storage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Storage, storage_clear)
