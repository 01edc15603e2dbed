#include "vgpu/cuda_module.h"

#include <string.h>

#include "vgpu/values.h"

enum {
    WIDEST_ACCESS_BYTES = 16,
};

static char *demangle(Ref value)
{
    return llvm.demangle(llvm_name(value), NULL, NULL, &(int){0}) ?: g_strdup(llvm_name(value));
}

/* Splits at the commas outside brackets. */
static GStrv split_types(char *list)
{
    int depth = 0;
    for (char *at = list; *at; at++) {
        depth += !!strchr("<([", *at) - !!strchr(">)]", *at);
        *at = depth == 0 && *at == ',' ? '\n' : *at;
    }
    return g_strsplit(list, "\n ", -1);
}

static Ref note_text(Ref context, const char *text)
{
    return llvm.MDStringInContext2(context, text, strlen(text));
}

static void set_notes(Ref context, Ref kernel, const char *kind, const GPtrArray *texts)
{
    llvm.GlobalSetMetadata(kernel, llvm.GetMDKindIDInContext(context, kind, strlen(kind)),
                           llvm.MDNodeInContext2(context, (Ref *)texts->pdata, texts->len));
}

static void describe_parameters(Ref context, Ref kernel, GStrv types)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) plain_types = g_ptr_array_new();
    g_autoptr(GPtrArray) qualifiers = g_ptr_array_new();
    for (guint i = 0; i < llvm.CountParams(kernel); i++) {
        g_autoptr(GString) type = g_string_new(i < g_strv_length(types) ? types[i] : "");
        const bool is_const = g_string_replace(type, " const", "", 0);
        g_string_replace(type, " volatile", "", 0);
        g_string_replace(type, "unsigned ", "u", 0);
        g_string_replace(type, "signed ", "", 0);
        g_string_replace(type, "long long", "long", 0);
        g_string_replace(type, "__half", "half", 0);
        const bool is_restricted =
            llvm.GetEnumAttributeAtIndex(kernel, i + 1, llvm_attribute("noalias"));
        g_autofree char *words =
            g_strconcat(is_const ? "const " : "", is_restricted ? "restrict" : "", NULL);
        g_ptr_array_add(names, note_text(context, llvm_name(llvm.GetParam(kernel, i))));
        g_ptr_array_add(plain_types, note_text(context, type->str));
        g_ptr_array_add(qualifiers, note_text(context, words));
    }
    set_notes(context, kernel, "kernel_arg_name", names);
    set_notes(context, kernel, "kernel_arg_type", plain_types);
    set_notes(context, kernel, "kernel_arg_base_type", plain_types);
    set_notes(context, kernel, "kernel_arg_type_qual", qualifiers);
}

/* Returns false if its name is taken. */
static bool adapt_kernel(Ref module, Ref kernel)
{
    g_autofree char *signature = demangle(kernel);
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:void )?(?:(?:\\w+|\\(anonymous "
                             "namespace\\))::)*([^<(]+)(<(?:[^<>]|(?2))*>)?\\((.*)\\)$",
                             signature, G_REGEX_RAW, 0);
    const bool is_read = g_strv_length(parts) > 3;
    const char *name = is_read ? parts[1] : signature;
    g_auto(GStrv) types = split_types(is_read ? parts[3] : (char[]){""});
    describe_parameters(llvm.GetModuleContext(module), kernel, types);
    llvm.SetFunctionCallConv(kernel, IR_SPIR_KERNEL);
    llvm.SetLinkage(kernel, IR_EXTERNAL_LINKAGE);
    llvm.SetValueName2(kernel, name, strlen(name));
    return g_str_equal(llvm_name(kernel), name);
}

/* For a cast such as *(float4 *)&tile[i], clang gives only the alignment that it can prove. */
static guint64 argument_alignment(Ref call, guint index)
{
    if (value_is_in_plain_variable(llvm.GetOperand(call, index)))
        return WIDEST_ACCESS_BYTES;
    Ref alignment = llvm.GetCallSiteEnumAttribute(call, index + 1, llvm_attribute("align"));
    return alignment ? llvm.GetEnumAttributeValue(alignment) : 1;
}

/* A float4 is a structure in CUDA, so clang copies it as bytes. A GPU moves it in one access, which
 * must be aligned. */
static void widen_copy(Ref context, Ref builder, Ref call)
{
    if (!g_str_has_prefix(llvm_name(llvm.GetCalledValue(call)), "llvm.memcpy") ||
        llvm_value_kind(llvm.GetOperand(call, 2)) != IR_CONSTANT_INTEGER ||
        llvm_marks_unset(context, call))
        return;
    const guint64 bytes = llvm.ConstIntGetZExtValue(llvm.GetOperand(call, 2));
    if (bytes < sizeof(guint32) || bytes > WIDEST_ACCESS_BYTES || bytes & (bytes - 1) ||
        bytes > MIN(argument_alignment(call, 0), argument_alignment(call, 1)))
        return;
    llvm.PositionBuilderBefore(builder, call);
    Ref type = llvm.VectorType(llvm.Int32TypeInContext(context), bytes / sizeof(guint32));
    Ref load = llvm.BuildLoad2(builder, type, llvm.GetOperand(call, 1), "");
    llvm.SetAlignment(load, bytes);
    llvm.SetAlignment(llvm.BuildStore(builder, load, llvm.GetOperand(call, 0)), bytes);
    llvm.InstructionEraseFromParent(call);
}

guint cuda_module_adapt(Ref module)
{
    Ref context = llvm.GetModuleContext(module), builder = llvm.CreateBuilderInContext(context);
    for (Ref variable = llvm.GetFirstGlobal(module); variable;
         variable = llvm.GetNextGlobal(variable)) {
        g_autofree char *whole = demangle(variable);
        const char *own = strrchr(whole, ':');
        g_autofree char *name = g_strdup_printf("cuda.%s.", own ? own + 1 : whole);
        if (!strchr(whole, '.'))
            llvm.SetValueName2(variable, name, strlen(name));
    }
    guint twin_line = 0;
    FOR_LLVM_FUNCTIONS (function, module) {
        if (!llvm.IsDeclaration(function) &&
            !g_strcmp0(llvm.GetSection(function), "clgrade_kernel") &&
            !adapt_kernel(module, function))
            twin_line = MAX(llvm.GetDebugLocLine(function), 1);
        FOR_LLVM_BLOCKS (block, function)
            for (Ref at = llvm.GetFirstInstruction(block), next; at; at = next) {
                next = llvm.GetNextInstruction(at);
                if (llvm_opcode(at) == IR_CALL)
                    widen_copy(context, builder, at);
            }
    }
    return twin_line;
}
