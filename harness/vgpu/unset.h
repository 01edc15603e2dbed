/* unset.h: follows unset values through arithmetic. */
#pragma once

#include "vgpu/machine.h"

/* For DO_COMPUTE and DO_CALL. A result is unset where an operand is, unless that operand, or the
 * unset bits of it, make no difference. */
void unset_pass_on(Warp *warp, const Instruction *instruction, LaneMask lanes);
