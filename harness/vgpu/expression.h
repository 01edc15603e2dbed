/* expression.h: translates LLVM's instructions and constant expressions that only compute. */
#pragma once

#include "vgpu/values.h"

Value expression_translate(Translator *translator, Ref expression);

/* The part of a vector that an index in a register picks. */
Register expression_pick(Emitter *emitter, const Value *vector, Scalar type, Register index);
