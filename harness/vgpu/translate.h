/* translate.h: makes the virtual GPU's code from LLVM's. */
#pragma once

#include "vgpu/code.h"
#include "vgpu/llvm.h"

/* The module's helpers must have been inlined. Mistakes that clang lets through, such as recursion,
 * are added to errors. A kernel that is too large to translate becomes one unsupported instruction.
 */
Program *translate_module(Ref module, bool is_cuda, GString *errors);
