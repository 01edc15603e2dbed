/* cuda_module.h: gives what clang made of CUDA the names and notes that OpenCL C's code has, so
 * that one translator reads both. */
#pragma once

#include "vgpu/llvm.h"

/* Returns the line of a kernel whose name another has too, or zero. */
guint cuda_module_adapt(Ref module);
