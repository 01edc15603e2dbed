#include "vgpu/emit.h"

#include "vgpu/llvm.h"

void emitter_init(Emitter *emitter, Kernel *kernel)
{
    *emitter = (Emitter){.kernel = kernel, .values = g_array_new(false, true, sizeof(Constant))};
    for (int is_wide = 0; is_wide < 2; is_wide++)
        emitter->constants[is_wide] = g_hash_table_new(NULL, NULL);
    emit_registers(emitter, 1);
}

void emitter_clear(Emitter *emitter)
{
    g_array_unref(emitter->values);
    for (int is_wide = 0; is_wide < 2; is_wide++)
        g_hash_table_unref(emitter->constants[is_wide]);
}

Register emit_registers(Emitter *emitter, guint count)
{
    const guint first = emitter->kernel->register_count;
    emitter->is_full |= first + count > CODE_MAX_REGISTERS;
    if (emitter->is_full)
        return 0;
    g_array_set_size(emitter->values, emitter->kernel->register_count += count);
    return first;
}

Instruction *emit(Emitter *emitter, Instruction instruction)
{
    GArray *code = emitter->kernel->code;
    emitter->is_full |= code->len >= CODE_MAX_INSTRUCTIONS;
    instruction.line = emitter->place.line;
    instruction.call_line = emitter->place.call_line;
    instruction.builtin = emitter->place.builtin;
    instruction.is_in_loop = emitter->place.is_in_loop;
    g_array_append_val(code, instruction);
    return &g_array_index(code, Instruction, code->len - 1);
}

Register emit_with_result(Emitter *emitter, Scalar type, Instruction instruction)
{
    instruction.result = emit_registers(emitter, 1);
    instruction.is_wide = type.bits > 32;
    return emit(emitter, instruction)->result;
}

guint32 emit_list(Emitter *emitter, const Register *registers, guint count)
{
    g_array_append_vals(emitter->kernel->lists, registers, count);
    return emitter->kernel->lists->len - count;
}

Register emit_constant(Emitter *emitter, Scalar type, guint64 value)
{
    Constant constant = {.is_wide = type.bits > 32, .value = value & scalar_mask(type.bits)};
    GHashTable *known = emitter->constants[constant.is_wide];
    void *key = GSIZE_TO_POINTER(constant.value);
    constant.place = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    if (constant.place || constant.value == 0 || !(constant.place = emit_registers(emitter, 1)))
        return constant.place;
    g_hash_table_insert(known, key, GUINT_TO_POINTER(constant.place));
    g_array_append_val(emitter->kernel->constants, constant);
    g_array_index(emitter->values, Constant, constant.place) = constant;
    return constant.place;
}

bool emit_is_constant(const Emitter *emitter, Register place, guint64 *value)
{
    const Constant *constant = &g_array_index(emitter->values, Constant, place);
    *value = constant->value;
    return constant->place == place;
}

/* For a type of 32 or 64 bits. */
static Register compute(Emitter *emitter, LaneOperation operation, Scalar type, Register a,
                        Register b, Register c)
{
    const bool is_wide = type.bits > 32;
    const Scalar to = SCALAR_UNSIGNED(lanes_result_is_wide(operation, is_wide) ? 64 : 32);
    LaneFunction *function = lanes_function(operation, is_wide);
    const Register places[] = {a, b, c};
    Lanes operands[G_N_ELEMENTS(places)] = {0}, result;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (!emit_is_constant(emitter, places[i], &operands[i].u64[0]))
            return emit_with_result(emitter, to,
                                    (Instruction){.opcode = DO_COMPUTE,
                                                  .operation = operation,
                                                  .size = type.bits / 8,
                                                  .compute = function,
                                                  .a = a,
                                                  .b = b,
                                                  .c = c});
    function(&result, &operands[0], &operands[1], &operands[2]);
    return emit_constant(emitter, to, result.u64[0]);
}

Register emit_call(Emitter *emitter, ScalarFunction function, Register a, Register b, Register c)
{
    guint64 x = 0, y = 0, z = 0;
    if (emit_is_constant(emitter, a, &x) && emit_is_constant(emitter, b, &y) &&
        emit_is_constant(emitter, c, &z))
        return emit_constant(emitter, function.to, function.apply(&function, x, y, z));
    return emit_with_result(
        emitter, function.to,
        (Instruction){.opcode = DO_CALL, .function = function, .a = a, .b = b, .c = c});
}

static Scalar register_type(Scalar type)
{
    type.bits = type.bits > 32 ? 64 : 32;
    return type;
}

static Register extend_sign(Emitter *emitter, Scalar type, Register value)
{
    const Scalar whole = register_type(type);
    if (type.bits == whole.bits)
        return value;
    const Register shift = emit_constant(emitter, whole, whole.bits - type.bits);
    return compute(emitter, OP_ASHR, whole, compute(emitter, OP_SHL, whole, value, shift, 0), shift,
                   0);
}

static Register clear_high_bits(Emitter *emitter, Scalar type, Register value)
{
    const Scalar whole = register_type(type);
    return type.bits == whole.bits ? value
                                   : compute(emitter, OP_AND, whole, value,
                                             emit_constant(emitter, type, G_MAXUINT64), 0);
}

static bool is_comparison(LaneOperation operation)
{
    return !lanes_result_is_wide(operation, true);
}

static Register compute_in_half(Emitter *emitter, LaneOperation operation, Register a, Register b,
                                Register c)
{
    const Scalar half = SCALAR_REAL(16), single = SCALAR_REAL(32);
    const Register result =
        compute(emitter, operation, single, emit_cast(emitter, half, single, a),
                emit_cast(emitter, half, single, b), emit_cast(emitter, half, single, c));
    return is_comparison(operation) ? result : emit_cast(emitter, single, half, result);
}

Register emit_operation(Emitter *emitter, LaneOperation operation, Scalar type, Register a,
                        Register b, Register c)
{
    guint64 divisor = 0;
    if ((operation == OP_UDIV || operation == OP_UREM) && emit_is_constant(emitter, b, &divisor) &&
        __builtin_popcountll(divisor) == 1) {
        b = emit_constant(emitter, type,
                          operation == OP_UDIV ? (guint64)__builtin_ctzll(divisor) : divisor - 1);
        operation = operation == OP_UDIV ? OP_LSHR : OP_AND;
    }
    const Scalar whole = register_type(type);
    const bool keeps_bits =
        operation == OP_AND || operation == OP_OR || operation == OP_XOR || operation == OP_SELECT;
    if (type.bits == whole.bits || keeps_bits)
        return compute(emitter, operation, whole, a, b, c);
    if (type.is_real)
        return compute_in_half(emitter, operation, a, b, c);
    if (operation == OP_SDIV || operation == OP_SREM || operation == OP_ASHR ||
        operation == OP_SMIN || operation == OP_SMAX || operation == OP_SLT ||
        operation == OP_SLE) {
        a = extend_sign(emitter, type, a);
        b = extend_sign(emitter, type, b);
    }
    const Register result = compute(emitter, operation, whole, a, b, c);
    return is_comparison(operation) ? result : clear_high_bits(emitter, type, result);
}

static Register cast_integer(Emitter *emitter, Scalar from, Scalar to, Register value)
{
    const bool extends_sign = from.is_signed && to.bits > from.bits;
    const Scalar wide = SCALAR_UNSIGNED(64);
    if (extends_sign)
        value = extend_sign(emitter, from, value);
    if (from.bits <= 32 && to.bits > 32)
        value = compute(emitter, extends_sign ? OP_SIGN_EXTEND : OP_ZERO_EXTEND, wide, value, 0, 0);
    if (from.bits > 32 && to.bits <= 32)
        value = compute(emitter, OP_TRUNCATE, wide, value, 0, 0);
    return extends_sign || to.bits < from.bits ? clear_high_bits(emitter, to, value) : value;
}

Register emit_cast(Emitter *emitter, Scalar from, Scalar to, Register value)
{
    if (from.is_real == to.is_real && from.bits == to.bits)
        return value;
    if (!from.is_real && !to.is_real)
        return cast_integer(emitter, from, to, value);
    if (to.is_real && from.bits == to.bits && to.bits >= 32)
        return compute(emitter, from.is_signed ? OP_FROM_SIGNED : OP_FROM_UNSIGNED, to, value, 0,
                       0);
    return emit_call(emitter,
                     scalar_conversion(from, to, to.is_real ? ROUND_TO_NEAREST : ROUND_TO_ZERO),
                     value, 0, 0);
}

Register emit_comparison(Emitter *emitter, int predicate, Scalar type, Register a, Register b)
{
    static const struct {
        LaneOperation operation;
        bool swaps;
    } tests[] = {
        [IR_OEQ] = {OP_FEQ, false},  [IR_OGT] = {OP_FLT, true},  [IR_OGE] = {OP_FLE, true},
        [IR_OLT] = {OP_FLT, false},  [IR_OLE] = {OP_FLE, false}, [IR_ONE] = {OP_FNE, false},
        [IR_ORD] = {OP_FORD, false}, [IR_EQ] = {OP_EQ, false},   [IR_NE] = {OP_NE, false},
        [IR_UGT] = {OP_ULT, true},   [IR_UGE] = {OP_ULE, true},  [IR_ULT] = {OP_ULT, false},
        [IR_ULE] = {OP_ULE, false},  [IR_SGT] = {OP_SLT, true},  [IR_SGE] = {OP_SLE, true},
        [IR_SLT] = {OP_SLT, false},  [IR_SLE] = {OP_SLE, false},
    };
    const Scalar flag = SCALAR_UNSIGNED(1);
    if (predicate == 0)
        return 0;
    /* Each test that lets NaNs through is the opposite of one that does not. */
    if (predicate >= IR_UNO && predicate <= IR_TRUE)
        return emit_operation(emitter, OP_XOR, flag,
                              emit_comparison(emitter, IR_TRUE - predicate, type, a, b),
                              emit_constant(emitter, flag, 1), 0);
    const bool swaps = tests[predicate].swaps;
    return emit_operation(emitter, tests[predicate].operation, type, swaps ? b : a, swaps ? a : b,
                          0);
}

Register emit_offset(Emitter *emitter, Register pointer, Register index, guint64 bytes)
{
    const Scalar wide = SCALAR_UNSIGNED(64);
    if (index == 0)
        return pointer;
    const int shift = bytes ? __builtin_ctzll(bytes) : 0;
    if (bytes >> shift != 1)
        index =
            compute(emitter, OP_MUL, wide, index, emit_constant(emitter, wide, bytes >> shift), 0);
    return compute(emitter, OP_ADD_SHIFTED, wide, pointer, index,
                   emit_constant(emitter, wide, shift));
}

void emit_unsupported(Emitter *emitter, const char *what)
{
    emit(emitter, (Instruction){.opcode = DO_UNSUPPORTED, .text = g_intern_string(what)});
}
