/* shortcuts.h: works out, from a kernel's code, where the interpreter may do less. No instruction
 * is changed or removed, so findings and counts are the same without it. */
#pragma once

#include "vgpu/code.h"

void shortcuts_find(Kernel *kernel);
