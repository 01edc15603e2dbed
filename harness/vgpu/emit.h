/* emit.h: writes a kernel's instructions. Operations on constants are worked out at once. */
#pragma once

#include "vgpu/code.h"

typedef struct {
    Kernel *kernel;
    GHashTable *constants[2]; /* By width: value -> register. */
    GArray *values;           /* Constant, by register; its place is zero for other registers. */
    Instruction place;        /* Has the lines, builtin and is_in_loop for what is written next. */
    bool is_full;             /* The kernel has passed a limit, and its code is of no use. */
} Emitter;

void emitter_init(Emitter *emitter, Kernel *kernel);
void emitter_clear(Emitter *emitter);

/* The first of that many new registers. */
Register emit_registers(Emitter *emitter, guint count);

/* Valid until the next instruction is written. */
Instruction *emit(Emitter *emitter, Instruction instruction);

/* The same, giving it a result of that type. */
Register emit_with_result(Emitter *emitter, Scalar type, Instruction instruction);

/* Returns where they start in the kernel's lists. */
guint32 emit_list(Emitter *emitter, const Register *registers, guint count);

Register emit_constant(Emitter *emitter, Scalar type, guint64 value);

bool emit_is_constant(const Emitter *emitter, Register place, guint64 *value);

/* type is that of a and b, of any width. */
Register emit_operation(Emitter *emitter, LaneOperation operation, Scalar type, Register a,
                        Register b, Register c);

Register emit_call(Emitter *emitter, ScalarFunction function, Register a, Register b, Register c);

/* As a cast in C. */
Register emit_cast(Emitter *emitter, Scalar from, Scalar to, Register value);

/* By one of LLVM's predicates, for integers or for reals. */
Register emit_comparison(Emitter *emitter, int predicate, Scalar type, Register a, Register b);

/* pointer + index * bytes, for a 64-bit index. */
Register emit_offset(Emitter *emitter, Register pointer, Register index, guint64 bytes);

void emit_unsupported(Emitter *emitter, const char *what);
