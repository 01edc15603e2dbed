/* The built-in functions that read or write memory, or order what does. */
#include <string.h>

#include "vgpu/builtin.h"

enum {
    ORDER_RELEASE = 3, /* This memory_order and those above it make earlier writes visible. */
};

static const Scalar wide = SCALAR_UNSIGNED(64), narrow = SCALAR_UNSIGNED(32);

static Instruction access_through(const BuiltinCall *call, Opcode opcode, guint argument,
                                  Scalar type, guint count, guint alignment)
{
    return builtin_access(call->translator, opcode, llvm.GetOperand(call->call, argument), type,
                          count, alignment);
}

/* vloadN and vstoreN, and their forms for half precision. */
static bool translate_vector_access(BuiltinCall *call)
{
    const bool stores = builtin_after(call->name, "vstore");
    if (!stores && !builtin_after(call->name, "vload"))
        return false;
    Value value = stores ? call->arguments[0] : call->result;
    const Scalar type = stores ? call->types[0] : call->type;
    const Scalar in_memory = strstr(call->name, "_half") ? SCALAR_REAL(16) : type;
    const bool is_aligned = strstr(call->name, "a_half");
    const guint bytes = in_memory.bits / 8 * (is_aligned && value.count == 3 ? 4 : value.count);
    Instruction access = access_through(call, stores ? DO_STORE : DO_LOAD, stores + 1, in_memory,
                                        value.count, is_aligned ? bytes : in_memory.bits / 8U);
    access.a = emit_offset(call->emitter, access.a, call->arguments[stores].parts[0], bytes);
    const ScalarFunction narrowing =
        scalar_conversion(type, in_memory, builtin_rounding(call->name, ROUND_TO_NEAREST));
    for (guint i = 0; stores && type.bits != in_memory.bits && i < value.count; i++)
        value.parts[i] = emit_call(call->emitter, narrowing, value.parts[i], 0, 0);
    if (stores)
        builtin_store(call->translator, access, &value);
    else
        value = builtin_load(call->translator, access);
    for (guint i = 0; i < call->result.count; i++)
        call->result.parts[i] = emit_cast(call->emitter, in_memory, type, value.parts[i]);
    return true;
}

static void emit_fence(Emitter *emitter, Register flags)
{
    emit(emitter, (Instruction){.opcode = DO_FENCE, .a = flags});
}

/* OpenCL C 2.0's atomics are also fences, unless they are told to be relaxed. */
static void emit_implied_fence(const BuiltinCall *call, guint order_argument)
{
    guint64 order = ORDER_RELEASE;
    if (order_argument < call->count &&
        !emit_is_constant(call->emitter, call->arguments[order_argument].parts[0], &order))
        order = ORDER_RELEASE;
    if (order >= ORDER_RELEASE)
        emit_fence(call->emitter, emit_constant(call->emitter, narrow, FENCE_LOCAL | FENCE_GLOBAL));
}

static bool emit_atomic(BuiltinCall *call, const char *function, Register operand,
                        Register expected)
{
    Scalar type = call->pointee;
    type.is_real &= !g_str_has_suffix(function, "xchg") && !g_str_equal(function, "or");
    Instruction atomic = access_through(call, DO_ATOMIC, 0, type, 1, type.bits / 8);
    atomic.function = scalar_function(function, type);
    atomic.b = operand;
    atomic.c = expected;
    atomic.is_exchange = g_str_equal(function, "xchg");
    atomic.compares = g_str_equal(function, "cmpxchg");
    atomic.is_used = llvm.GetFirstUse(call->call) || g_str_has_suffix(function, "xchg");
    if (atomic.function.apply)
        call->result.parts[0] = emit_with_result(call->emitter, type, atomic);
    return atomic.function.apply;
}

static bool translate_compare_exchange(BuiltinCall *call)
{
    const Scalar type = SCALAR_UNSIGNED(call->pointee.bits);
    Instruction expected = access_through(call, DO_LOAD, 1, type, 1, type.bits / 8);
    const Register wanted = builtin_load(call->translator, expected).parts[0];
    emit_implied_fence(call, 3);
    emit_atomic(call, "cmpxchg", call->arguments[2].parts[0], wanted);
    const Value found = value_single(call->result.parts[0]);
    expected.opcode = DO_STORE;
    builtin_store(call->translator, expected, &found);
    call->result.parts[0] = emit_operation(call->emitter, OP_EQ, type, found.parts[0], wanted, 0);
    return true;
}

static bool translate_atomic(BuiltinCall *call, const char *whole_name)
{
    g_autofree char *name = g_strndup(
        whole_name,
        strlen(whole_name) - (g_str_has_suffix(whole_name, "_explicit") ? strlen("_explicit") : 0));
    const Register first = call->arguments[1].parts[0];
    const Register one = emit_constant(call->emitter, call->pointee, 1);
    if (builtin_is_among(name, "inc dec"))
        return emit_atomic(call, g_str_equal(name, "inc") ? "add" : "sub", one, 0);
    if (g_str_equal(name, "cmpxchg"))
        return emit_atomic(call, name, call->arguments[2].parts[0], first);
    if (builtin_after(name, "compare_exchange"))
        return translate_compare_exchange(call);
    if (g_str_equal(name, "load"))
        return emit_atomic(call, "or", 0, 0);
    if (g_str_equal(name, "init")) {
        builtin_store(call->translator,
                      access_through(call, DO_STORE, 0, call->pointee, 1, call->pointee.bits / 8),
                      &call->arguments[1]);
        return true;
    }
    const bool is_flag = builtin_after(name, "flag_");
    const bool exchanges = is_flag || builtin_is_among(name, "store exchange");
    if (exchanges || builtin_after(name, "fetch_"))
        emit_implied_fence(call, is_flag ? 1 : 2);
    if (exchanges)
        return emit_atomic(call, "xchg", !is_flag ? first : strstr(name, "set") ? one : 0, 0);
    return emit_atomic(call, builtin_after(name, "fetch_") ?: name, first, 0);
}

/* What clang makes of assigning a structure, and of setting up an array. */
static bool translate_block_access(BuiltinCall *call)
{
    Instruction access = {.opcode = g_str_equal(call->name, "memset") ? DO_FILL : DO_COPY,
                          .a = call->arguments[0].parts[0],
                          .b = call->arguments[1].parts[0]};
    if (llvm_marks_unset(call->translator->context, call->call))
        access.opcode = DO_FORGET;
    if (!emit_is_constant(call->emitter, call->arguments[2].parts[0], &access.bytes))
        return false;
    emit(call->emitter, access);
    return true;
}

static bool translate_async_copy(BuiltinCall *call)
{
    Emitter *emitter = call->emitter;
    const guint count = call->pointee_count == 3 ? 4 : MIN(call->pointee_count, 16);
    const guint bytes = call->pointee.bits / 8 * count;
    Instruction copy = access_through(call, DO_TOGETHER, 0, call->pointee, count, bytes);
    copy.b = access_through(call, DO_LOAD, 1, call->pointee, count, bytes).a;
    copy.operation = TOGETHER_ASYNC_COPY;
    copy.parameter = 0;
    const Register dense = emit_constant(emitter, wide, bytes);
    Register operands[] = {[ASYNC_COUNT] = call->arguments[2].parts[0],
                           [ASYNC_TO_STRIDE] = dense,
                           [ASYNC_FROM_STRIDE] = dense,
                           [ASYNC_EVENT] = call->arguments[call->count - 1].parts[0]};
    const bool gathers =
        llvm.GetPointerAddressSpace(llvm.TypeOf(llvm.GetOperand(call->call, 0))) == SPACE_LOCAL;
    if (strstr(call->name, "strided"))
        operands[gathers ? ASYNC_FROM_STRIDE : ASYNC_TO_STRIDE] =
            emit_operation(emitter, OP_MUL, wide, call->arguments[3].parts[0], dense, 0);
    copy.list = emit_list(emitter, operands, G_N_ELEMENTS(operands));
    call->result.parts[0] = emit_with_result(emitter, wide, copy);
    return true;
}

static Register if_in_space(Emitter *emitter, Register pointer, Space space, Scalar type,
                            Register value)
{
    const Register object = emit_operation(emitter, OP_LSHR, wide, pointer,
                                           emit_constant(emitter, wide, POINTER_OFFSET_BITS), 0);
    const Register found =
        emit_with_result(emitter, wide,
                         (Instruction){.opcode = DO_QUERY,
                                       .operation = QUERY_SPACE,
                                       .a = emit_cast(emitter, wide, narrow, object)});
    return emit_operation(
        emitter, OP_SELECT, type, value, 0,
        emit_operation(emitter, OP_EQ, wide, found, emit_constant(emitter, wide, space), 0));
}

/* The functions that ask where a generic pointer points. */
static bool translate_space_test(BuiltinCall *call)
{
    Emitter *emitter = call->emitter;
    const Register pointer = call->arguments[0].parts[0];
    if (g_str_equal(call->name, "get_fence"))
        call->result.parts[0] =
            emit_operation(emitter, OP_OR, narrow,
                           if_in_space(emitter, pointer, SPACE_LOCAL, narrow,
                                       emit_constant(emitter, narrow, FENCE_LOCAL)),
                           if_in_space(emitter, pointer, SPACE_GLOBAL, narrow,
                                       emit_constant(emitter, narrow, FENCE_GLOBAL)),
                           0);
    else
        call->result.parts[0] = if_in_space(
            emitter, pointer, llvm.GetPointerAddressSpace(llvm.TypeOf(call->call)), wide, pointer);
    return true;
}

bool builtin_memory(BuiltinCall *call)
{
    const char *name = call->name;
    const char *atomic = builtin_after(name, "atomic_") ?: builtin_after(name, "atom_");
    if (!call->count)
        return false;
    if (builtin_is_among(name, "mem_fence read_mem_fence write_mem_fence atomic_work_item_fence")) {
        emit_fence(call->emitter, call->arguments[0].parts[0]);
        return true;
    }
    if (builtin_is_among(name, "__to_global __to_local __to_private get_fence"))
        return translate_space_test(call);
    if (atomic)
        return translate_atomic(call, atomic);
    if (call->count < 2)
        return false;
    if (builtin_is_among(name, "memcpy memmove memset"))
        return translate_block_access(call);
    if (builtin_is_among(name, "async_work_group_copy async_work_group_strided_copy"))
        return translate_async_copy(call);
    return translate_vector_access(call);
}
