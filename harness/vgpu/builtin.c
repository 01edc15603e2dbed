#include "vgpu/builtin.h"

#include <string.h>

const char *builtin_after(const char *name, const char *start)
{
    return g_str_has_prefix(name, start) ? name + strlen(start) : NULL;
}

bool builtin_is_among(const char *name, const char *words)
{
    const size_t length = strlen(name);
    for (const char *at = words; length && (at = strstr(at, name)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

Rounding builtin_rounding(const char *name, Rounding otherwise)
{
    static const char *const endings[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    for (Rounding rounding = 0; rounding < G_N_ELEMENTS(endings); rounding++)
        if (g_str_has_suffix(name, endings[rounding]))
            return rounding;
    return otherwise;
}

static const struct {
    const char *name, *mangled;
    Scalar type;
} number_types[] = {
    {"char", "c", {8, false, true}},    {"uchar", "h", {8, false, false}},
    {"short", "s", {16, false, true}},  {"ushort", "t", {16, false, false}},
    {"int", "i", {32, false, true}},    {"uint", "j", {32, false, false}},
    {"long", "l", {64, false, true}},   {"ulong", "m", {64, false, false}},
    {"half", "Dh", {16, true, false}},  {"float", "f", {32, true, false}},
    {"double", "d", {64, true, false}}, {"long", "x", {64, false, true}},
    {"ulong", "y", {64, false, false}}, {"char", "a", {8, false, true}},
};

Scalar builtin_parse_type(const char *name, guint *count)
{
    *count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(number_types); i++) {
        const char *rest = builtin_after(name, number_types[i].name);
        if (!rest)
            continue;
        *count = MAX(g_ascii_strtoull(rest + strcspn(rest, G_CSET_DIGITS), NULL, 10), 1);
        return number_types[i].type;
    }
    return (Scalar){0};
}

/* Skips pointers and qualifiers in a mangled parameter, as far as the numbers that it is about. */
static Scalar demangle_type(const char *text, guint *count)
{
    *count = 1;
    for (char *rest = NULL; *text && strchr("IPKVrUD", *text) && !builtin_after(text, "Dh");) {
        if (*text == 'U') {
            const size_t length = g_ascii_strtoull(text + 1, &rest, 10);
            text = rest + MIN(length, strlen(rest));
        } else if (builtin_after(text, "Dv")) {
            *count = g_ascii_strtoull(text + 2, &rest, 10);
            text = rest + (*rest == '_');
        } else {
            text++;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(number_types); i++)
        if (builtin_after(text, number_types[i].mangled))
            return number_types[i].type;
    return SCALAR_UNSIGNED(32);
}

/* Gives an intrinsic the name of the built-in that does the same. */
static char *intrinsic_name(const char *symbol, Scalar *type)
{
    static const struct {
        const char *intrinsic, *builtin;
        bool is_signed;
    } names[] = {
        {"fmuladd", "fma", false},      {"minnum", "min", false},
        {"maxnum", "max", false},       {"smin", "min", true},
        {"smax", "max", true},          {"umin", "min", false},
        {"umax", "max", false},         {"abs", "abs", true},
        {"ctpop", "popcount", false},   {"ctlz", "clz", false},
        {"cttz", "ctz", false},         {"nearbyint", "rint", false},
        {"uadd.sat", "add_sat", false}, {"usub.sat", "sub_sat", false},
        {"sadd.sat", "add_sat", true},  {"ssub.sat", "sub_sat", true},
        {"powi", "pown", true},         {"bitreverse", "bit_reverse", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *rest = builtin_after(symbol, names[i].intrinsic);
        if (rest && *rest == '.') {
            type->is_signed = names[i].is_signed;
            return g_strdup(names[i].builtin);
        }
    }
    return g_strndup(symbol, strcspn(symbol, "."));
}

static char *read_symbol(const char *symbol, BuiltinCall *call)
{
    if (builtin_after(symbol, "llvm."))
        return intrinsic_name(builtin_after(symbol, "llvm."), &call->pointee);
    if (!builtin_after(symbol, "_Z"))
        return g_strdup(symbol);
    char *name = NULL;
    size_t length = g_ascii_strtoull(symbol + 2, &name, 10);
    length = MIN(length, strlen(name));
    call->pointee = demangle_type(name + length, &call->pointee_count);
    const size_t own = builtin_after(name, "__cl_") ? MIN(strlen("__cl_"), length) : 0;
    return g_strndup(name + own, length - own);
}

Instruction builtin_access(Translator *translator, Opcode opcode, Ref pointer, Scalar type,
                           guint count, guint alignment)
{
    Instruction access = {.opcode = opcode,
                          .a = value_of(translator, pointer).parts[0],
                          .size = 1U << g_bit_storage((type.bits - 1) / 8) >> (type.bits <= 8),
                          .count = count,
                          .alignment = CLAMP(alignment, 1, 128),
                          .is_wide = type.bits > 32};
    Ref root = value_only_root(pointer);
    for (guint i = 0; i < MIN(llvm.CountParams(translator->function), G_MAXUINT8); i++)
        if (llvm.GetParam(translator->function, i) == root)
            access.parameter = i + 1;
    const Space space = translator->program->is_cuda
                            ? SPACE_GENERIC
                            : llvm.GetPointerAddressSpace(llvm.TypeOf(pointer));
    guint *smallest = translator->program->smallest_access;
    for (Space each = 0; each < SPACE_GENERIC; each++)
        if (space == each || space == SPACE_GENERIC)
            smallest[each] = MIN(smallest[each], MIN(access.size, access.alignment));
    return access;
}

Value builtin_load(Translator *translator, Instruction access)
{
    Value loaded = {.count = access.count};
    access.result = emit_registers(&translator->emitter, access.count);
    for (guint i = 0; access.result && i < access.count; i++)
        loaded.parts[i] = access.result + i;
    emit(&translator->emitter, access);
    return loaded;
}

void builtin_store(Translator *translator, Instruction access, const Value *value)
{
    access.list = emit_list(&translator->emitter, value->parts, access.count);
    emit(&translator->emitter, access);
}

/* NVIDIA's assembly is valid on its GPUs, so it is no mistake, though it cannot be checked. */
static void translate_assembly(Translator *translator, Ref assembly)
{
    const char *text = llvm.PrintValueToString(assembly);
    if (g_regex_match_simple("asm [a-z ]*\"\", \"(~[^\"]*)?\"", text, G_REGEX_RAW, 0))
        return;
    if (translator->program->is_cuda ||
        g_regex_match_simple("\\.(sync|[bsuf](16|32|64))\\b|membar\\.", text, G_REGEX_RAW, 0))
        emit_unsupported(&translator->emitter, "inline PTX");
    else
        translator_refuse(translator, "inline assembly is not part of OpenCL C");
}

/* A vector goes in as one number for each part, and every number is made 64 bits wide. */
static void translate_print(Translator *translator, Ref call)
{
    Emitter *emitter = &translator->emitter;
    Register numbers[G_MAXUINT8];
    guint count = 0;
    for (guint i = 1; i < llvm.GetNumArgOperands(call); i++) {
        const Value value = value_operand(translator, call, i);
        const Scalar type = type_part(llvm.TypeOf(llvm.GetOperand(call, i)), 0);
        for (guint part = 0; part < value.count && count < G_N_ELEMENTS(numbers); part++)
            numbers[count++] =
                emit_cast(emitter, type, (Scalar){64, type.is_real, false}, value.parts[part]);
    }
    emit(emitter, (Instruction){.opcode = DO_PRINT,
                                .a = value_operand(translator, call, 0).parts[0],
                                .count = count,
                                .list = emit_list(emitter, numbers, count)});
}

static bool translate_named(BuiltinCall *call)
{
    if (builtin_is_among(call->name, "lifetime dbg assume experimental donothing prefetch"))
        return true;
    call->count = MIN(llvm.GetNumArgOperands(call->call), BUILTIN_MAX_ARGUMENTS);
    for (guint i = 0; i < call->count; i++) {
        call->arguments[i] = value_operand(call->translator, call->call, i);
        call->types[i] = type_part(llvm.TypeOf(llvm.GetOperand(call->call, i)), 0);
        call->types[i].is_signed = call->pointee.is_signed && !call->types[i].is_real;
    }
    call->emitter->place.builtin = g_intern_string(call->name);
    const bool is_known = builtin_together(call) || builtin_memory(call) || builtin_compute(call);
    call->emitter->place.builtin = NULL;
    return is_known;
}

Value builtin_translate(Translator *translator, Ref instruction)
{
    Ref callee = llvm.GetCalledValue(instruction), type = llvm.TypeOf(instruction);
    BuiltinCall call = {.translator = translator,
                        .emitter = &translator->emitter,
                        .call = instruction,
                        .type = type_part(type, 0),
                        .result.count = type_count(type)};
    if (llvm_value_kind(callee) == IR_INLINE_ASSEMBLY) {
        translate_assembly(translator, callee);
        return call.result;
    }
    const char *symbol = llvm_name(callee);
    g_autofree char *name = read_symbol(symbol, &call);
    call.name = name;
    const bool is_builtin = builtin_after(symbol, "_Z") || builtin_after(symbol, "llvm.") ||
                            builtin_after(symbol, "__");
    const bool is_named = llvm_value_kind(callee) == IR_FUNCTION;
    const bool is_cuda = translator->program->is_cuda;
    if (is_cuda && (!is_named || !llvm.IsDeclaration(callee)))
        emit_unsupported(call.emitter, is_named ? "recursion" : "a call through a pointer");
    else if (is_named && !llvm.IsDeclaration(callee))
        translator_refuse(translator, "'%s' calls itself, and OpenCL C has no recursion", name);
    else if (g_str_equal(name, "printf") && llvm.GetNumArgOperands(instruction))
        translate_print(translator, instruction);
    else if (!is_builtin)
        translator_refuse(translator, "Cannot find symbol %s", name);
    else if (!translate_named(&call))
        emit_unsupported(call.emitter, name);
    return call.result;
}
