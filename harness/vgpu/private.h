/* private.h: a warp's private memory. Each lane's access is at start plus its offset, in bounds. */
#pragma once

#include "vgpu/report.h"

/* A value on its way from or to memory. */
typedef struct {
    Lanes *bits;
    LaneMask unset;
    guint16 origin;
    guint64 unset_bits; /* Of one that was read. */
} Cargo;

void private_read(const Use *use, const Lanes *offsets, guint64 start, LaneMask lanes, guint size,
                  Cargo *value);

void private_write(Warp *warp, const Lanes *offsets, guint64 start, LaneMask lanes, guint size,
                   const Cargo *value);

/* Runs a load or store of whole words at one place. Returns false, having done nothing, unless all
 * that it would move is set. stored has a store's registers. */
bool private_move_words(Warp *warp, guint64 at, const Instruction *access, const Register *stored,
                        LaneMask lanes);
