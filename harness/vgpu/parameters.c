#include "vgpu/parameters.h"

#include <string.h>

#include "job/argument.h"
#include "vgpu/builtin.h"

static char *parameter_text(const Translator *translator, const char *kind, guint index)
{
    Ref list = llvm_function_metadata(translator->context, translator->function, kind);
    unsigned length = 0;
    const char *text = list ? llvm.GetMDString(llvm.GetOperand(list, index), &length) : NULL;
    return g_strndup(text ?: "", length);
}

/* A pointer inside a struct could not be followed to its buffer. */
static void describe_value(const Translator *translator, Ref type, Parameter *parameter)
{
    const guint64 bytes = llvm.ABISizeOfType(translator->layout, type);
    const bool is_structure = type_is_aggregate(type);
    if (bytes > sizeof(ArgumentBytes) || type_has_pointers(type) || !type_count(type) ||
        type_count(type) > CODE_MAX_COMPONENTS || (is_structure && bytes % sizeof(guint32)))
        return;
    parameter->value_bytes = bytes;
    parameter->is_compound = is_structure || type_count(type) > 1;
    parameter->scalar = is_structure ? SCALAR_UNSIGNED(32) : type_part(type, 0);
    parameter->parts = is_structure ? bytes / sizeof(guint32) : type_count(type);
}

/* Each work-item may change its own copy. */
static void copy_structure(Translator *translator, Ref ir, Ref type, const Parameter *parameter)
{
    Emitter *emitter = &translator->emitter;
    value_define(translator, ir, value_single(value_variable_address(translator, ir, type)));
    for (guint i = 0; i < parameter->parts; i++) {
        Instruction access =
            builtin_access(translator, DO_STORE, ir, parameter->scalar, 1, sizeof(guint32));
        access.a = emit_offset(emitter, access.a, emit_constant(emitter, SCALAR_UNSIGNED(64), i),
                               sizeof(guint32));
        builtin_store(translator, access, &(Value){1, {parameter->place + i}});
    }
}

static void add_parameter(Translator *translator, guint index)
{
    Ref ir = llvm.GetParam(translator->function, index), type = llvm.TypeOf(ir);
    g_autofree char *qualifiers = parameter_text(translator, "kernel_arg_type_qual", index);
    g_autofree char *base_type = parameter_text(translator, "kernel_arg_base_type", index);
    guint count = 0;
    const guint bits = builtin_parse_type(base_type, &count).bits;
    Parameter parameter = {
        .name = parameter_text(translator, "kernel_arg_name", index),
        .type = parameter_text(translator, "kernel_arg_type", index),
        .is_pointer = g_str_has_suffix(base_type, "*"),
        .is_const = strstr(qualifiers, "const"),
        .is_restricted = strstr(qualifiers, "restrict"),
        .element_bytes = bits ? bits / 8 * (count == 3 ? 4 : count) : sizeof(guint32),
        .parts = 1,
    };
    Ref copied =
        llvm.GetEnumAttributeAtIndex(translator->function, index + 1, llvm_attribute("byval"));
    Ref structure = copied ? llvm.GetTypeAttributeValue(copied) : NULL;
    if (parameter.is_pointer)
        parameter.space =
            translator->program->is_cuda ? SPACE_GLOBAL : llvm.GetPointerAddressSpace(type);
    else
        describe_value(translator, structure ?: type, &parameter);
    parameter.place = emit_registers(&translator->emitter, parameter.parts);
    g_array_append_val(translator->emitter.kernel->parameters, parameter);
    Value value = {.count = MIN(type_count(type), CODE_MAX_COMPONENTS)};
    for (guint i = 0; i < MIN(value.count, parameter.parts); i++)
        value.parts[i] = parameter.place + i;
    if (structure && parameter.value_bytes)
        copy_structure(translator, ir, structure, &parameter);
    else
        value_define(translator, ir, value);
}

void parameters_translate(Translator *translator)
{
    for (guint i = 0; i < llvm.CountParams(translator->function); i++)
        add_parameter(translator, i);
}
