/* matrix.h: the product of two matrices that a warp holds, for CUDA's WMMA.
 *
 * A and B lie in memory as lines: rows if they are row-major, else columns. Lane L holds a run of
 * neighbours in line L % lines, so it loads them in one access, as NVIDIA's GPUs do from shared
 * memory. C and the result are in blocks of 8 x 8, counted down the columns. Lane L holds row L / 4
 * and columns 2 * (L % 4) and the next of each block, which for 16 x 16 is NVIDIA's order. */
#pragma once

#include "vgpu/builtin.h"
#include "vgpu/machine.h"

/* False unless the call is as cuda_headers/wmma.cuh makes it. */
bool matrix_translate(BuiltinCall *call);

/* A result is unset where an element that goes into it is, or belongs to a lane that is absent. */
void matrix_multiply(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes);
