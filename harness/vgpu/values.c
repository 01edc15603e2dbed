#include "vgpu/values.h"

#include <string.h>

enum {
    MAX_INITIAL_BYTES = 16 << 20,
    MAX_ROOT_STEPS = 64,
};

static guint member_count(Ref type)
{
    switch (llvm.GetTypeKind(type)) {
    case IR_VECTOR_TYPE:
        return llvm.GetVectorSize(type);
    case IR_ARRAY_TYPE:
        return llvm.GetArrayLength(type);
    case IR_STRUCT_TYPE:
        return llvm.CountStructElementTypes(type);
    default:
        return 0;
    }
}

static bool is_struct(Ref type)
{
    return llvm.GetTypeKind(type) == IR_STRUCT_TYPE;
}

bool type_is_aggregate(Ref type)
{
    return is_struct(type) || llvm.GetTypeKind(type) == IR_ARRAY_TYPE;
}

static bool has_structures(Ref type)
{
    while (llvm.GetTypeKind(type) == IR_ARRAY_TYPE)
        type = llvm.GetElementType(type);
    return is_struct(type);
}

bool type_has_pointers(Ref type)
{
    bool has = llvm.GetTypeKind(type) == IR_POINTER_TYPE;
    for (guint i = 0; !has && i < member_count(type); i++)
        has = type_has_pointers(type_member(type, i, &(guint){0}));
    return has;
}

guint64 type_count(Ref type)
{
    if (!is_struct(type))
        return member_count(type) ? member_count(type) * type_count(llvm.GetElementType(type))
                                  : llvm.GetTypeKind(type) != IR_VOID_TYPE;
    guint64 count = 0;
    for (guint i = 0; i < member_count(type); i++)
        count += type_count(llvm.StructGetTypeAtIndex(type, i));
    return count;
}

Ref type_member(Ref type, guint index, guint *parts_before)
{
    Ref member =
        is_struct(type) ? llvm.StructGetTypeAtIndex(type, index) : llvm.GetElementType(type);
    *parts_before = is_struct(type) ? 0 : index * type_count(member);
    for (guint i = 0; is_struct(type) && i < index; i++)
        *parts_before += type_count(llvm.StructGetTypeAtIndex(type, i));
    return member;
}

Scalar type_part(Ref type, guint64 index)
{
    for (guint i = 0, before = 0; i < member_count(type); i++) {
        Ref member = type_member(type, i, &before);
        if (index < before + type_count(member))
            return type_part(member, index - before);
    }
    const int kind = llvm.GetTypeKind(type);
    if (kind >= IR_HALF_TYPE && kind <= IR_DOUBLE_TYPE)
        return SCALAR_REAL(16 << (kind - IR_HALF_TYPE));
    return SCALAR_UNSIGNED(kind == IR_INTEGER_TYPE ? MIN(llvm.GetIntTypeWidth(type), 64) : 64);
}

static guint64 member_offset(Ref layout, Ref type, guint index)
{
    return is_struct(type) ? llvm.OffsetOfElement(layout, type, index)
                           : index * llvm.ABISizeOfType(layout, llvm.GetElementType(type));
}

guint64 type_part_offset(Ref layout, Ref type, guint64 index)
{
    for (guint i = 0, before = 0; i < member_count(type); i++) {
        Ref member = type_member(type, i, &before);
        if (index < before + type_count(member))
            return member_offset(layout, type, i) +
                   type_part_offset(layout, member, index - before);
    }
    return 0;
}

void translator_refuse(Translator *translator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(translator->errors, "kernel.cl:%u:1: error: %s\n",
                           translator->emitter.place.line, message);
}

Ref value_root(Ref pointer)
{
    for (int step = 0; step < MAX_ROOT_STEPS; step++) {
        const int opcode = llvm_opcode(pointer);
        if (opcode != IR_GEP && opcode != IR_BITCAST && opcode != IR_ADDRSPACECAST &&
            opcode != IR_PHI)
            break;
        pointer = llvm.GetOperand(pointer, 0);
    }
    return pointer;
}

Ref value_only_root(Ref pointer)
{
    Ref root = value_root(pointer);
    for (int step = 0; step < MAX_ROOT_STEPS && pointer != root; step++) {
        for (int i = 1; llvm_opcode(pointer) == IR_PHI && i < llvm.GetNumOperands(pointer); i++)
            if (value_root(llvm.GetOperand(pointer, i)) != root)
                return NULL;
        pointer = llvm.GetOperand(pointer, 0);
    }
    return root;
}

bool value_is_in_plain_variable(Ref pointer)
{
    Ref variable = value_root(pointer);
    const bool is_global = llvm_value_kind(variable) == IR_GLOBAL_VARIABLE;
    if (!is_global && llvm_opcode(variable) != IR_ALLOCA)
        return false;
    for (Ref step = pointer; step != variable; step = llvm.GetOperand(step, 0))
        if (llvm_opcode(step) == IR_GEP && has_structures(llvm.GetGEPSourceElementType(step)) &&
            llvm.GetNumOperands(step) > 2)
            return false;
    return !has_structures(is_global ? llvm.GlobalGetValueType(variable)
                                     : llvm.GetAllocatedType(variable));
}

/* A kernel's local array is "KERNEL.NAME", and inlining makes a helper's variable "NAME.i". */
char *value_source_name(Ref variable)
{
    g_auto(GStrv) parts = g_strsplit(llvm_name(variable), ".", 4);
    const guint count = g_strv_length(parts);
    guint index = 0;
    if (llvm_value_kind(variable) == IR_GLOBAL_VARIABLE && count > 1)
        index = count > 2 && g_str_equal(parts[0], "__const") ? 2 : 1;
    return g_strdup(count ? parts[index] : "");
}

static void write_constant(Translator *translator, Ref constant, char *to)
{
    Ref type = llvm.TypeOf(constant);
    const int kind = llvm_value_kind(constant);
    if (kind == IR_ALL_ZERO || kind == IR_UNDEF || kind == IR_POISON)
        return;
    for (guint i = 0; i < member_count(type); i++)
        write_constant(translator, llvm.GetAggregateElement(constant, i),
                       to + member_offset(translator->layout, type, i));
    if (member_count(type) || is_struct(type) || llvm.GetTypeKind(type) == IR_ARRAY_TYPE)
        return;
    guint64 bits = 0;
    if (kind == IR_CONSTANT_INTEGER)
        bits = llvm.ConstIntGetZExtValue(constant);
    else if (kind == IR_CONSTANT_REAL)
        bits = scalar_from_real(type_part(type, 0), llvm.ConstRealGetDouble(constant, &(int){0}));
    else
        emit_is_constant(&translator->emitter, value_of(translator, constant).parts[0], &bits);
    memcpy(to, &bits, (type_part(type, 0).bits + 7) / 8);
}

static guint add_variable(Translator *translator, Ref ir, Ref type)
{
    const bool is_global = llvm_value_kind(ir) == IR_GLOBAL_VARIABLE;
    Variable variable = {
        .name = value_source_name(ir),
        .space = is_global ? llvm.GetPointerAddressSpace(llvm.TypeOf(ir)) : SPACE_PRIVATE,
        .bytes = llvm.ABISizeOfType(translator->layout, type),
        .is_lone = llvm.GetTypeKind(type) != IR_ARRAY_TYPE,
    };
    for (int depth = 0; llvm.GetTypeKind(type) == IR_ARRAY_TYPE;
         type = llvm.GetElementType(type), depth++)
        variable.row_length = depth == 1 ? member_count(type) : 0;
    variable.element_bytes = MAX(llvm.ABISizeOfType(translator->layout, type), 1);
    if (is_global && variable.space != SPACE_LOCAL) {
        if (variable.bytes > MAX_INITIAL_BYTES) {
            translator_refuse(translator, "'%s' is larger than %d MiB", variable.name,
                              MAX_INITIAL_BYTES >> 20);
            variable.bytes = 0;
        }
        variable.space = variable.space == SPACE_GLOBAL ? SPACE_GLOBAL : SPACE_CONSTANT;
        variable.initial = g_malloc0(variable.bytes + 1);
    }
    GArray *variables = translator->program->variables;
    const guint object = FIRST_VARIABLE_OBJECT + variables->len;
    translator->emitter.is_full |= variables->len >= CODE_MAX_VARIABLES;
    g_array_append_val(variables, variable);
    g_hash_table_insert(translator->objects, ir, GUINT_TO_POINTER(object));
    if (variable.initial && variable.bytes && llvm.GetInitializer(ir))
        write_constant(translator, llvm.GetInitializer(ir), variable.initial);
    return object;
}

/* CUDA's extern __shared__ arrays all start at the memory that the launch adds, so the kernel gets
 * one more parameter for it. */
static Register added_shared_memory(Translator *translator, Ref variable)
{
    GArray *parameters = translator->emitter.kernel->parameters;
    const guint index = llvm.CountParams(translator->function);
    Ref type = llvm.GlobalGetValueType(variable);
    type = llvm.GetTypeKind(type) == IR_ARRAY_TYPE ? llvm.GetElementType(type) : type;
    if (parameters->len == index)
        g_array_append_vals(
            parameters,
            &(Parameter){.name = value_source_name(variable),
                         .type = g_strdup("void*"),
                         .space = SPACE_LOCAL,
                         .is_pointer = true,
                         .parts = 1,
                         .element_bytes = MAX(llvm.ABISizeOfType(translator->layout, type), 1),
                         .place = emit_registers(&translator->emitter, 1)},
            1);
    return emit_constant(&translator->emitter, SCALAR_UNSIGNED(64),
                         pointer_to_object(FIRST_ARGUMENT_OBJECT + index));
}

Register value_variable_address(Translator *translator, Ref variable, Ref type)
{
    if (llvm_value_kind(variable) == IR_GLOBAL_VARIABLE && llvm.IsDeclaration(variable) &&
        llvm.GetPointerAddressSpace(llvm.TypeOf(variable)) == SPACE_LOCAL)
        return added_shared_memory(translator, variable);
    const guint object = GPOINTER_TO_UINT(g_hash_table_lookup(translator->objects, variable))
                             ?: add_variable(translator, variable, type);
    g_array_append_val(translator->emitter.kernel->objects, object);
    return emit_constant(&translator->emitter, SCALAR_UNSIGNED(64), pointer_to_object(object));
}

static Value constant_value(Translator *translator, Ref constant)
{
    Ref type = llvm.TypeOf(constant);
    const int kind = llvm_value_kind(constant);
    Value value = {.count = MIN(type_count(type), CODE_MAX_COMPONENTS)};
    if (kind == IR_ALL_ZERO || kind == IR_UNDEF || kind == IR_POISON)
        return value;
    for (guint i = 0, before = 0; i < member_count(type); i++) {
        type_member(type, i, &before);
        const Value member = value_of(translator, llvm.GetAggregateElement(constant, i));
        for (guint part = 0; part < member.count && before + part < value.count; part++)
            value.parts[before + part] = member.parts[part];
    }
    guint64 bits = 0;
    if (!member_count(type) && (kind == IR_CONSTANT_INTEGER || kind == IR_CONSTANT_REAL)) {
        write_constant(translator, constant, (char *)&bits);
        value.parts[0] = emit_constant(&translator->emitter, type_part(type, 0), bits);
    }
    return value;
}

static Value work_out(Translator *translator, Ref value)
{
    const int kind = llvm_value_kind(value);
    if (kind == IR_GLOBAL_VARIABLE || llvm_opcode(value) == IR_ALLOCA)
        return value_single(value_variable_address(translator, value,
                                                   kind == IR_GLOBAL_VARIABLE
                                                       ? llvm.GlobalGetValueType(value)
                                                       : llvm.GetAllocatedType(value)));
    if (kind == IR_CONSTANT_EXPRESSION)
        return translator->translate_expression(translator, value);
    if (kind != IR_INSTRUCTION)
        return constant_value(translator, value);
    /* A phi, whose registers are filled on the way into its block. */
    Value fresh = {.count = MIN(type_count(llvm.TypeOf(value)), CODE_MAX_COMPONENTS)};
    for (guint i = 0; i < fresh.count; i++)
        fresh.parts[i] = emit_registers(&translator->emitter, 1);
    return fresh;
}

Value value_of(Translator *translator, Ref value)
{
    const Value *known = g_hash_table_lookup(translator->values, value);
    if (known)
        return *known;
    const Value registers = work_out(translator, value);
    value_define(translator, value, registers);
    return registers;
}

Value value_operand(Translator *translator, Ref instruction, guint index)
{
    return value_of(translator, llvm.GetOperand(instruction, index));
}

void value_define(Translator *translator, Ref value, Value registers)
{
    g_hash_table_insert(translator->values, value, g_memdup2(&registers, sizeof registers));
}
