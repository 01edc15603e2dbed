/* print.h: a kernel's printf, with OpenCL's vector conversions. */
#pragma once

#include "vgpu/machine.h"

void print_run(Machine *machine, const Warp *warp, const Instruction *instruction, LaneMask lanes);
