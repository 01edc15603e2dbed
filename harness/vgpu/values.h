/* values.h: the registers that hold each of LLVM's values, while a kernel is translated. */
#pragma once

#include "vgpu/blocks.h"
#include "vgpu/emit.h"

/* A vector or structure has a register for each scalar in it. */
typedef struct {
    guint count;
    Register parts[CODE_MAX_COMPONENTS];
} Value;

typedef struct Translator {
    /* For constant expressions, whose operands are values in their turn. */
    Value (*translate_expression)(struct Translator *translator, Ref expression);
    Program *program;
    Ref context, layout;
    GHashTable *objects; /* Variable in the IR -> its number as an object. Kept for the module. */
    GString *errors;     /* As a compiler prints them. */
    /* Of the kernel in hand. */
    Ref function;
    Emitter emitter;
    Blocks *blocks;
    GHashTable *values; /* Ref -> Value */
} Translator;

static inline Value value_single(Register place)
{
    return (Value){1, {place}};
}

/* A scalar stands for every part of a vector. */
static inline Register value_part(const Value *value, guint index)
{
    return value->parts[value->count > 1 ? index : 0];
}

/* How many scalars a type has, and what each is. A pointer is a 64-bit integer. */
guint64 type_count(Ref type);
Scalar type_part(Ref type, guint64 index);
guint64 type_part_offset(Ref layout, Ref type, guint64 index); /* In bytes. */

/* A structure or an array. */
bool type_is_aggregate(Ref type);

bool type_has_pointers(Ref type);

/* The type of an aggregate's member, and how many scalars come before it. */
Ref type_member(Ref type, guint index, guint *parts_before);

/* Works out constants and variables' addresses as they are needed. */
Value value_of(Translator *translator, Ref value);

Value value_operand(Translator *translator, Ref instruction, guint index);

void value_define(Translator *translator, Ref value, Value registers);

/* Of the memory that a variable of that type has, or a struct that a kernel gets by value. */
Register value_variable_address(Translator *translator, Ref variable, Ref type);

/* The parameter or variable that a pointer was computed from, or else where the search ends. */
Ref value_root(Ref pointer);

/* The same, or NULL if a branch chooses between several. */
Ref value_only_root(Ref pointer);

/* Whether it points into a variable without structures, and was not cast to one to pick a member.
 */
bool value_is_in_plain_variable(Ref pointer);

/* The name that the source gave a variable. */
char *value_source_name(Ref variable);

/* Reports a mistake in the source that clang lets through, at the current line. */
void translator_refuse(Translator *translator, const char *format, ...) G_GNUC_PRINTF(2, 3);
