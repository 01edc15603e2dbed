/* words.h: the usual load or store, made quickly: aligned 32-bit words that are set, inside one
 * object. It has the same effect as access_run. */
#pragma once

#include "vgpu/machine.h"

/* For an instruction that moves_words. Returns false if access_run must make the access instead. */
bool words_move(Machine *machine, Warp *warp, const Instruction *access, LaneMask lanes);
