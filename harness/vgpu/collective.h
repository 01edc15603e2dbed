/* collective.h: what work-items do together: barriers, reductions, shuffles and asynchronous
 * copies.
 */
#pragma once

#include "vgpu/machine.h"

/* For lanes[i] of each of count warps in a row, which have arrived at the instruction. */
void collective_run(Machine *machine, const Instruction *instruction, Warp *warps,
                    const LaneMask *lanes, guint count);
