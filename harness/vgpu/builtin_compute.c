/* The built-in functions that compute a value from values. */
#include <math.h>
#include <string.h>

#include "vgpu/builtin.h"
#include "vgpu/expression.h"

static const Scalar flag = SCALAR_UNSIGNED(1), narrow = SCALAR_UNSIGNED(32);

static Register operate(const BuiltinCall *call, LaneOperation operation, Register a, Register b)
{
    return emit_operation(call->emitter, operation, call->types[0], a, b, 0);
}

static Register constant(const BuiltinCall *call, guint64 value)
{
    return emit_constant(call->emitter, call->types[0], value);
}

static Register sum_of_products(const BuiltinCall *call, const Value *a, const Value *b)
{
    Register sum = operate(call, OP_FMUL, a->parts[0], b->parts[0]);
    for (guint i = 1; i < a->count; i++)
        sum = emit_operation(call->emitter, OP_FMA, call->types[0], a->parts[i], b->parts[i], sum);
    return sum;
}

/* For vectors of bytes, each of which may be signed or not. */
static Register integer_dot(const BuiltinCall *call)
{
    const char *symbol = llvm_name(llvm.GetCalledValue(call->call));
    const Scalar second = {8, false,
                           g_str_has_suffix(symbol, "S_") ? call->types[0].is_signed
                                                          : g_str_has_suffix(symbol, "c")};
    Register sum = 0;
    for (guint i = 0; i < call->arguments[0].count; i++) {
        const Register a =
            emit_cast(call->emitter, call->types[0], narrow, call->arguments[0].parts[i]);
        const Register b = emit_cast(call->emitter, second, narrow, call->arguments[1].parts[i]);
        sum = emit_operation(call->emitter, OP_ADD, narrow, sum,
                             emit_operation(call->emitter, OP_MUL, narrow, a, b, 0), 0);
    }
    return sum;
}

static Register real(const BuiltinCall *call, double value)
{
    return constant(call, scalar_from_real(call->types[0], value));
}

static Register choose(const BuiltinCall *call, Register condition, Register yes, Register no)
{
    return emit_operation(call->emitter, OP_SELECT, call->types[0], yes, no, condition);
}

static Register magnitude(const BuiltinCall *call, Register value)
{
    return operate(call, OP_AND, value, constant(call, scalar_mask(call->types[0].bits - 1)));
}

/* Multiplies a very long or very short vector by a power of two, so that its squares stay in range.
 * Returns the factor. */
static Register scale_for_squaring(const BuiltinCall *call, Value *vector)
{
    const guint bits = call->types[0].bits;
    const int max_exponent = bits == 64 ? 1024 : bits == 32 ? 128 : 16;
    const double limit = ldexp(1, max_exponent * 5 / 16), step = ldexp(1, max_exponent * 11 / 16);
    Register largest = magnitude(call, vector->parts[0]);
    for (guint i = 1; i < vector->count; i++)
        largest = operate(call, OP_FMAX, largest, magnitude(call, vector->parts[i]));
    const Register is_long = operate(call, OP_FLT, real(call, limit), largest);
    const Register is_short = operate(call, OP_FLT, largest, real(call, 1 / limit));
    const Register factor = choose(call, is_long, real(call, 1 / step),
                                   choose(call, is_short, real(call, step), real(call, 1)));
    for (guint i = 0; i < vector->count; i++)
        vector->parts[i] = operate(call, OP_FMUL, vector->parts[i], factor);
    return factor;
}

static bool translate_geometric(BuiltinCall *call)
{
    const char *name = builtin_after(call->name, "fast_") ?: call->name;
    Value a = call->arguments[0];
    const Register *b = call->arguments[1].parts;
    Register *result = call->result.parts;
    if (g_str_equal(name, "dot")) {
        result[0] =
            call->type.is_real ? sum_of_products(call, &a, &call->arguments[1]) : integer_dot(call);
        return true;
    }
    for (guint i = 0; g_str_equal(name, "cross") && i < 3; i++)
        result[i] =
            operate(call, OP_FSUB, operate(call, OP_FMUL, a.parts[(i + 1) % 3], b[(i + 2) % 3]),
                    operate(call, OP_FMUL, a.parts[(i + 2) % 3], b[(i + 1) % 3]));
    if (!builtin_is_among(name, "length distance normalize"))
        return g_str_equal(name, "cross");
    for (guint i = 0; g_str_equal(name, "distance") && i < a.count; i++)
        a.parts[i] = operate(call, OP_FSUB, a.parts[i], b[i]);
    const bool is_fast = name != call->name;
    const Register factor = is_fast ? 0 : scale_for_squaring(call, &a);
    const Register length = operate(call, OP_SQRT, sum_of_products(call, &a, &a), 0);
    if (!g_str_equal(name, "normalize"))
        result[0] = is_fast ? length : operate(call, OP_FDIV, length, factor);
    for (guint i = 0; g_str_equal(name, "normalize") && i < a.count; i++)
        result[i] = choose(call, operate(call, OP_FEQ, length, 0), a.parts[i],
                           operate(call, OP_FDIV, a.parts[i], length));
    return true;
}

static bool translate_across_parts(BuiltinCall *call)
{
    Emitter *emitter = call->emitter;
    Value source = call->arguments[0];
    if (builtin_is_among(call->name, "any all")) {
        Register bits = source.parts[0];
        for (guint i = 1; i < source.count; i++)
            bits = operate(call, g_str_equal(call->name, "any") ? OP_OR : OP_AND, bits,
                           source.parts[i]);
        call->result.parts[0] = operate(call, OP_SLT, bits, 0);
        return true;
    }
    if (!builtin_is_among(call->name, "shuffle shuffle2") || source.count > 16)
        return false;
    const guint last = call->count - 1;
    memcpy(source.parts + source.count, call->arguments[1].parts, source.count * sizeof(Register));
    source.count *= MIN(last, 2);
    for (guint i = 0; i < call->result.count; i++) {
        const Register index = emit_cast(emitter, SCALAR_UNSIGNED(call->types[last].bits), narrow,
                                         call->arguments[last].parts[i]);
        call->result.parts[i] =
            expression_pick(emitter, &source, call->type,
                            emit_operation(emitter, OP_AND, narrow, index,
                                           emit_constant(emitter, narrow, source.count - 1), 0));
    }
    return true;
}

static Register convert(const BuiltinCall *call, Register value)
{
    const Scalar from = call->types[0];
    const Scalar to = builtin_parse_type(builtin_after(call->name, "convert_"), &(guint){0});
    const Rounding usual = to.is_real ? ROUND_TO_NEAREST : ROUND_TO_ZERO;
    const Rounding rounding = builtin_rounding(call->name, usual);
    const bool is_cast =
        from.is_real || to.is_real ? rounding == usual : !strstr(call->name, "_sat");
    return is_cast ? emit_cast(call->emitter, from, call->type.is_real ? call->type : to, value)
                   : emit_call(call->emitter, scalar_conversion(from, to, rounding), value, 0, 0);
}

/* A test gives 1 for a scalar and all ones for a vector. */
static bool translate_test(const BuiltinCall *call, const Register *x, Register *result)
{
    static const char *const predicates[IR_TRUE] = {
        [IR_OEQ] = "isequal",   [IR_OGT] = "isgreater",   [IR_OGE] = "isgreaterequal",
        [IR_OLT] = "isless",    [IR_OLE] = "islessequal", [IR_ONE] = "islessgreater",
        [IR_ORD] = "isordered", [IR_UNO] = "isunordered", [IR_UNE] = "isnotequal"};
    int predicate = IR_TRUE - 1;
    while (predicate && g_strcmp0(predicates[predicate], call->name) != 0)
        predicate--;
    Register holds;
    if (predicate)
        holds = emit_comparison(call->emitter, predicate, call->types[0], x[0], x[1]);
    else if (builtin_is_among(call->name, "isfinite isinf isnan isnormal signbit"))
        holds = operate(
            call, OP_FNE,
            emit_call(call->emitter, scalar_function(call->name, call->types[0]), x[0], 0, 0), 0);
    else
        return false;
    *result = emit_cast(call->emitter, call->result.count > 1 ? SCALAR_SIGNED(1) : flag, call->type,
                        holds);
    return true;
}

static Register extreme(const BuiltinCall *call, bool is_max, Register a, Register b)
{
    const Scalar type = call->types[0];
    const LaneOperation least = type.is_real ? OP_FMIN : type.is_signed ? OP_SMIN : OP_UMIN;
    return operate(call, least + is_max, a, b);
}

static Register low_24_bits(const BuiltinCall *call, Register value)
{
    const Scalar part = {24, false, call->types[0].is_signed};
    return emit_cast(call->emitter, part, narrow, emit_cast(call->emitter, narrow, part, value));
}

/* Those that a few operations on whole registers give. */
static bool translate_quick(const BuiltinCall *call, const char *name, const Register *x,
                            Register *result)
{
    Emitter *emitter = call->emitter;
    const Scalar type = call->types[0];
    if (builtin_is_among(name, "min fmin max fmax"))
        *result = extreme(call, g_str_has_suffix(name, "max"), x[0], x[1]);
    else if (g_str_equal(name, "clamp"))
        *result = extreme(call, false, extreme(call, true, x[0], x[1]), x[2]);
    else if (builtin_is_among(name, "fma mad"))
        *result = emit_operation(emitter, OP_FMA, type, x[0], x[1], x[2]);
    else if (builtin_is_among(name, "sqrt divide"))
        *result = operate(call, g_str_equal(name, "sqrt") ? OP_SQRT : OP_FDIV, x[0], x[1]);
    else if (g_str_equal(name, "fabs"))
        *result = magnitude(call, x[0]);
    else if (builtin_is_among(name, "mul24 mad24"))
        *result = operate(call, OP_ADD, x[2],
                          operate(call, OP_MUL, low_24_bits(call, x[0]), low_24_bits(call, x[1])));
    else if (g_str_equal(name, "bitselect"))
        *result = operate(
            call, OP_OR, operate(call, OP_AND, x[1], x[2]),
            operate(call, OP_AND, x[0], operate(call, OP_XOR, x[2], constant(call, G_MAXUINT64))));
    else if (g_str_equal(name, "select"))
        *result = emit_operation(emitter, OP_SELECT, type, x[1], x[0],
                                 emit_operation(emitter, call->result.count > 1 ? OP_SLT : OP_NE,
                                                call->types[2], x[2], 0, 0));
    else if (g_str_equal(name, "upsample"))
        *result = emit_operation(emitter, OP_ADD_SHIFTED, call->type,
                                 emit_cast(emitter, SCALAR_UNSIGNED(type.bits), call->type, x[1]),
                                 emit_cast(emitter, type, call->type, x[0]),
                                 emit_constant(emitter, call->type, type.bits));
    else if (g_str_equal(name, "nan"))
        *result = emit_constant(emitter, call->type, scalar_from_real(call->type, NAN));
    else if (g_str_equal(name, "from_half"))
        *result = emit_cast(emitter, SCALAR_REAL(16), SCALAR_REAL(32), x[0]);
    else if (g_str_equal(name, "to_half"))
        *result = emit_cast(emitter, SCALAR_REAL(32), SCALAR_REAL(16), x[0]);
    else if (g_str_equal(name, "expect"))
        *result = x[0];
    else
        return false;
    return true;
}

/* Works in the first argument's type, whatever the others and the result have. */
static bool translate_listed(const BuiltinCall *call, const char *name, const Register *x,
                             Scalar to, Register *result)
{
    const ScalarFunction function = scalar_function(name, call->types[0]);
    if (!function.apply)
        return false;
    Register operands[3] = {0};
    for (guint i = 0; i < MIN(call->count, G_N_ELEMENTS(operands)); i++) {
        Scalar from = call->types[i];
        from.is_signed |= function.from.is_real;
        operands[i] = emit_cast(call->emitter, from, function.from, x[i]);
    }
    to.is_signed = true;
    *result = emit_cast(call->emitter, function.to, to,
                        emit_call(call->emitter, function, operands[0], operands[1], operands[2]));
    return true;
}

static bool translate_part(const BuiltinCall *call, const char *name, guint index, Scalar to,
                           Register *result)
{
    Register x[BUILTIN_MAX_ARGUMENTS] = {0};
    for (guint i = 0; i < call->count; i++)
        x[i] = value_part(&call->arguments[i], index);
    if (builtin_after(name, "convert_")) {
        *result = convert(call, x[0]);
        return true;
    }
    return translate_test(call, x, result) || translate_quick(call, name, x, result) ||
           translate_listed(call, name, x, to, result);
}

static bool translate_parts(const BuiltinCall *call, const char *name, Scalar to, Value *result)
{
    for (guint i = 0; i < result->count; i++)
        if (!translate_part(call, name, i, to, &result->parts[i]))
            return false;
    return result->count;
}

/* Those with a second result, which they store through their last argument. */
static bool translate_pair(BuiltinCall *call)
{
    static const struct {
        const char *name, *returned, *stored;
        bool stores_integers;
    } pairs[] = {
        {"fract", "fract", "floor", false},        {"modf", "modf", "trunc", false},
        {"sincos", "sin", "cos", false},           {"frexp", "frexp", "exponent", true},
        {"remquo", "remainder", "quotient", true}, {"lgamma_r", "lgamma", "gamma_sign", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (!g_str_equal(call->name, pairs[i].name))
            continue;
        Ref pointer = llvm.GetOperand(call->call, --call->count);
        const Scalar type = pairs[i].stores_integers ? narrow : call->type;
        Value stored = {.count = call->result.count};
        translate_parts(call, pairs[i].stored, type, &stored);
        builtin_store(
            call->translator,
            builtin_access(call->translator, DO_STORE, pointer, type, stored.count, type.bits / 8),
            &stored);
        return translate_parts(call, pairs[i].returned, call->type, &call->result);
    }
    return false;
}

bool builtin_compute(BuiltinCall *call)
{
    const char *name =
        builtin_after(call->name, "native_") ?: builtin_after(call->name, "half_") ?: call->name;
    return call->count &&
           (translate_geometric(call) || translate_across_parts(call) || translate_pair(call) ||
            translate_parts(call, name, call->type, &call->result));
}
