#include "vgpu/flatten.h"

#include <string.h>

#include "base/error.h"
#include "vgpu/values.h"

static GHashTable *words_of(const GString *source)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *at = source->str; at < source->str + source->len; at++) {
        const size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length)
            g_hash_table_add(words, g_strndup(at, length));
        at += length;
    }
    return words;
}

/* LLVM makes a function's second "sum" into "sum17". After a dot, such a number does no harm.
 * Returns false for a variable that is not in the source. */
static bool restore_name(Ref variable, GHashTable *words)
{
    g_autoptr(GString) name = g_string_new(llvm_name(variable));
    while (name->len && g_ascii_isdigit(name->str[name->len - 1]) &&
           !g_hash_table_contains(words, name->str))
        g_string_truncate(name, name->len - 1);
    if (!g_hash_table_contains(words, name->str))
        return false;
    g_string_append_c(name, '.');
    llvm.SetValueName2(variable, name->str, name->len);
    return true;
}

/* A frozen undefined value is one that no pass may fold away. */
static Ref build_unset(Ref builder, Ref before, Ref type, const char *variable)
{
    g_autofree char *name = g_strconcat(variable, ".unset", NULL);
    llvm.PositionBuilderBefore(builder, before);
    return llvm.BuildFreeze(builder, llvm.GetUndef(type), name);
}

static void mark_unset_variable(Ref builder, Ref store)
{
    llvm.SetOperand(store, 0,
                    build_unset(builder, store, llvm.TypeOf(llvm.GetOperand(store, 0)),
                                llvm_name(value_root(llvm.GetOperand(store, 1)))));
}

/* clang marks neither a variable whose declaration is jumped over, nor the result of a helper that
 * ends without "return". The line given is that of the last use. */
static void start_unset(Ref builder, Ref variable, const char *name)
{
    Ref type = llvm.GetAllocatedType(variable), use = llvm.GetFirstUse(variable);
    const int kind = llvm.GetTypeKind(type);
    if (!use || kind == IR_STRUCT_TYPE || kind == IR_ARRAY_TYPE || kind > IR_VECTOR_TYPE)
        return;
    Ref unset = build_unset(builder, llvm.GetNextInstruction(variable), type, name);
    llvm.InstructionSetDebugLoc(unset, llvm.InstructionGetDebugLoc(llvm.GetUser(use)));
    llvm.BuildStore(builder, unset, variable);
}

static void prepare_variable(Ref builder, Ref function, Ref variable, GHashTable *words)
{
    g_autofree char *signature = llvm.demangle(llvm_name(function), NULL, NULL, &(int){0});
    const char *name = signature ?: llvm_name(function);
    g_autofree char *result = g_strdup_printf("%.*s()", (int)strcspn(name, "(<"), name);
    if (g_str_equal(llvm_name(variable), "retval"))
        start_unset(builder, variable, result);
    else if (restore_name(variable, words))
        start_unset(builder, variable, llvm_name(variable));
}

/* For a cast such as *(float4 *)&tile[i], clang asks only for the alignment that it can prove, and
 * its versions prove different things. Structures are left alone, since they may be packed. */
static void require_alignment(Ref layout, Ref access, Ref pointer, Ref value)
{
    if (value_is_in_plain_variable(pointer) && !type_is_aggregate(llvm.TypeOf(value)))
        llvm.SetAlignment(access, llvm.ABISizeOfType(layout, llvm.TypeOf(value)));
}

/* From version 21, clang moves a kernel's body into a helper. That call is not in the source. */
static bool calls_own_body(Ref function, Ref call)
{
    g_autofree char *body = g_strconcat("__clang_ocl_kern_imp_", llvm_name(function), NULL);
    return g_str_equal(llvm_name(llvm.GetCalledValue(call)), body);
}

static void prepare_function(Ref module, Ref builder, Ref function, GHashTable *words)
{
    Ref context = llvm.GetModuleContext(module), layout = llvm.GetModuleDataLayout(module);
    FOR_LLVM_BLOCKS (block, function)
        FOR_LLVM_INSTRUCTIONS (instruction, block) {
            const int opcode = llvm_opcode(instruction);
            if (opcode == IR_ALLOCA)
                prepare_variable(builder, function, instruction, words);
            else if (opcode == IR_STORE && llvm_marks_unset(context, instruction))
                mark_unset_variable(builder, instruction);
            else if (opcode == IR_STORE)
                require_alignment(layout, instruction, llvm.GetOperand(instruction, 1),
                                  llvm.GetOperand(instruction, 0));
            else if (opcode == IR_LOAD)
                require_alignment(layout, instruction, llvm.GetOperand(instruction, 0),
                                  instruction);
            else if (opcode == IR_CALL && calls_own_body(function, instruction))
                llvm.InstructionSetDebugLoc(instruction, NULL);
        }
}

bool flatten_module(Ref module, const GString *source, GError **error)
{
    Ref context = llvm.GetModuleContext(module), builder = llvm.CreateBuilderInContext(context);
    g_autoptr(GHashTable) words = words_of(source);
    /* Inlining would work out reads of a constant table, even those outside it. */
    for (Ref table = llvm.GetFirstGlobal(module); table; table = llvm.GetNextGlobal(table))
        llvm.SetGlobalConstant(table, false);
    FOR_LLVM_FUNCTIONS (function, module) {
        if (llvm.IsDeclaration(function))
            continue;
        prepare_function(module, builder, function, words);
        llvm.RemoveEnumAttributeAtIndex(function, IR_OF_FUNCTION, llvm_attribute("optnone"));
        llvm.RemoveEnumAttributeAtIndex(function, IR_OF_FUNCTION, llvm_attribute("noinline"));
        llvm.AddAttributeAtIndex(
            function, IR_OF_FUNCTION,
            llvm.CreateEnumAttribute(context, llvm_attribute("alwaysinline"), 0));
        if (llvm.GetFunctionCallConv(function) != IR_SPIR_KERNEL)
            llvm.SetLinkage(function, IR_INTERNAL_LINKAGE);
    }
    Ref failure =
        llvm.RunPasses(module, "function(mem2reg),always-inline,function(mem2reg,loop-simplify)",
                       NULL, llvm.CreatePassBuilderOptions());
    return !failure || error_set(error, ERROR_MACHINE, "LLVM's passes failed: %s",
                                 llvm.GetErrorMessage(failure));
}
