/* flatten.h: prepares what clang wrote for translation, in ways that hide no fault. */
#pragma once

#include "vgpu/llvm.h"

/* Inlines every helper, so that a barrier in one is a different instruction for each call. */
bool flatten_module(Ref module, const GString *source, GError **error);
