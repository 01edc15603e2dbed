/* builtin.h: translates calls of OpenCL C's built-in functions and of LLVM's intrinsics. */
#pragma once

#include "vgpu/values.h"

enum {
    BUILTIN_MAX_ARGUMENTS = 5,
};

typedef struct {
    Translator *translator;
    Emitter *emitter;
    Ref call;
    const char *name; /* As in the source. */
    guint count;
    Value arguments[BUILTIN_MAX_ARGUMENTS];
    Scalar types[BUILTIN_MAX_ARGUMENTS]; /* Of their parts, all with the first one's sign. */
    Scalar pointee;                      /* What the first points to, if it is a pointer. */
    guint pointee_count;
    Scalar type; /* Of the result's parts. */
    Value result;
} BuiltinCall;

Value builtin_translate(Translator *translator, Ref call);

/* Each of these fills the result, or returns false when the function is not of its kind. */
bool builtin_compute(BuiltinCall *call);  /* builtin_compute.c: on values alone */
bool builtin_memory(BuiltinCall *call);   /* builtin_memory.c: vloadN, atomics, fences, copies */
bool builtin_together(BuiltinCall *call); /* builtin_together.c: ids, barriers, collectives */

/* The rest of the name after that start; NULL if it starts otherwise. */
const char *builtin_after(const char *name, const char *start);

/* Whether the name is one of the words in a list. */
bool builtin_is_among(const char *name, const char *words);

/* By a name's ending, such as "_rtz". */
Rounding builtin_rounding(const char *name, Rounding otherwise);

/* The type that a name such as "float4" spells; zero bits if it is not a number's. */
Scalar builtin_parse_type(const char *name, guint *count);

/* Starts an instruction that accesses memory through that pointer. */
Instruction builtin_access(Translator *translator, Opcode opcode, Ref pointer, Scalar type,
                           guint count, guint alignment);

Value builtin_load(Translator *translator, Instruction access);
void builtin_store(Translator *translator, Instruction access, const Value *value);
