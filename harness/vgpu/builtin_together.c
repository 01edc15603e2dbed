/* The built-in functions that tell a work-item its place, and those that its work-group or
 * sub-group calls together. A sub-group is a warp. */
#include <string.h>

#include "vgpu/builtin.h"
#include "vgpu/matrix.h"

static const Scalar wide = SCALAR_UNSIGNED(64), narrow = SCALAR_UNSIGNED(32);

static Register query(Emitter *emitter, Query what, Register dimension)
{
    return emit_with_result(emitter, wide,
                            (Instruction){.opcode = DO_QUERY, .operation = what, .a = dimension});
}

static Register with_number(Emitter *emitter, LaneOperation operation, Register a, guint64 number)
{
    return emit_operation(emitter, operation, wide, a, emit_constant(emitter, wide, number), 0);
}

static Register lane_index(Emitter *emitter)
{
    return with_number(emitter, OP_UREM, query(emitter, QUERY_INDEX_IN_GROUP, 0), WARP_LANES);
}

/* Counts along dimension 0 first. Without ids, it is of the work-item's own global id. */
static Register linear_index(Emitter *emitter, const Register *ids, guint count)
{
    Register index = 0;
    for (guint axis = count; axis-- > 0;) {
        const Register dimension = emit_constant(emitter, narrow, axis);
        const Register size = query(emitter, ids ? QUERY_LOCAL_SIZE : QUERY_GLOBAL_SIZE, dimension);
        const Register id =
            ids ? ids[axis]
                : emit_operation(emitter, OP_SUB, wide, query(emitter, QUERY_GLOBAL_ID, dimension),
                                 query(emitter, QUERY_GLOBAL_OFFSET, dimension), 0);
        index = emit_operation(emitter, OP_ADD, wide,
                               emit_operation(emitter, OP_MUL, wide, index, size, 0), id, 0);
    }
    return index;
}

static Register warp_size(Emitter *emitter)
{
    const Register first =
        with_number(emitter, OP_AND, query(emitter, QUERY_INDEX_IN_GROUP, 0), -WARP_LANES);
    return with_number(
        emitter, OP_UMIN,
        emit_operation(emitter, OP_SUB, wide, query(emitter, QUERY_GROUP_ITEMS, 0), first, 0),
        WARP_LANES);
}

/* The lanes that stand in that relation to this one; zero if the name is not a mask's. */
static Register lane_mask(Emitter *emitter, const char *name)
{
    static const struct {
        const char *name;
        guint32 from_own_bit; /* Shifted to the lane's place. */
        bool is_inverted;
    } masks[] = {{"sub_group_eq_mask", 1, false},
                 {"sub_group_ge_mask", ~0U, false},
                 {"sub_group_gt_mask", ~1U, false},
                 {"sub_group_lt_mask", ~0U, true},
                 {"sub_group_le_mask", ~1U, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++)
        if (g_str_equal(name, masks[i].name))
            return emit_cast(
                emitter, wide, narrow,
                with_number(emitter, OP_XOR,
                            emit_operation(emitter, OP_SHL, wide,
                                           emit_constant(emitter, wide, masks[i].from_own_bit),
                                           lane_index(emitter), 0),
                            masks[i].is_inverted ? ~0U : 0));
    return 0;
}

static bool translate_query(BuiltinCall *call, const char *name)
{
    static const char *const names[] = {
        [QUERY_GLOBAL_ID] = "global_id",
        [QUERY_LOCAL_ID] = "local_id",
        [QUERY_GLOBAL_OFFSET] = "global_offset",
        [QUERY_GROUP_ID] = "group_id",
        [QUERY_GLOBAL_SIZE] = "global_size",
        [QUERY_LOCAL_SIZE] = "local_size enqueued_local_size",
        [QUERY_GROUP_COUNT] = "num_groups",
        [QUERY_DIMENSIONS] = "work_dim",
        [QUERY_INDEX_IN_GROUP] = "local_linear_id",
    };
    Emitter *emitter = call->emitter;
    Query what = 0;
    while (what < G_N_ELEMENTS(names) && !builtin_is_among(name, names[what]))
        what++;
    Register answer = 0;
    if (what < G_N_ELEMENTS(names))
        answer = query(emitter, what, call->arguments[0].parts[0]);
    else if (g_str_equal(name, "global_linear_id"))
        answer = linear_index(emitter, NULL, 3);
    else if (g_str_equal(name, "sub_group_local_id"))
        answer = lane_index(emitter);
    else if (g_str_equal(name, "sub_group_id"))
        answer = with_number(emitter, OP_UDIV, query(emitter, QUERY_INDEX_IN_GROUP, 0), WARP_LANES);
    else if (g_str_equal(name, "sub_group_size"))
        answer = warp_size(emitter);
    else if (g_str_equal(name, "max_sub_group_size"))
        answer = emit_constant(emitter, wide, WARP_LANES);
    else if (builtin_is_among(name, "num_sub_groups enqueued_num_sub_groups"))
        answer = with_number(
            emitter, OP_UDIV,
            with_number(emitter, OP_ADD, query(emitter, QUERY_GROUP_ITEMS, 0), WARP_LANES - 1),
            WARP_LANES);
    else
        return (call->result.parts[0] = lane_mask(emitter, name));
    call->result.parts[0] = emit_cast(emitter, wide, call->type, answer);
    return true;
}

static Instruction together(Scope scope, Collective collective, Register a, Register b)
{
    return (Instruction){
        .opcode = DO_TOGETHER, .scope = scope, .operation = collective, .a = a, .b = b};
}

static Register combine(Emitter *emitter, Scope scope, Collective collective, const char *function,
                        Scalar type, Register value)
{
    Instruction instruction = together(
        scope, collective, value, emit_constant(emitter, type, scalar_identity(function, type)));
    instruction.function = scalar_function(function, type);
    if (!instruction.function.apply)
        emit_unsupported(emitter, function);
    return emit_with_result(emitter, type, instruction);
}

static Register first_active_lane(Emitter *emitter)
{
    return combine(emitter, SCOPE_ACTIVE, TOGETHER_REDUCE, "min", wide, lane_index(emitter));
}

/* The index of the member whose value a shuffle or broadcast takes. */
static bool find_source(const BuiltinCall *call, Scope scope, const char *name, Register *source)
{
    static const struct {
        const char *name;
        LaneOperation operation;
    } relative[] = {{"shuffle_xor", OP_XOR}, {"shuffle_up", OP_SUB}, {"shuffle_down", OP_ADD}};
    Emitter *emitter = call->emitter;
    Register ids[3] = {0};
    for (guint i = 1; i < MIN(call->count, 4); i++)
        ids[i - 1] = emit_cast(emitter, SCALAR_UNSIGNED(call->types[i].bits), wide,
                               call->arguments[i].parts[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(relative); i++)
        if (g_str_equal(name, relative[i].name)) {
            *source = emit_operation(emitter, relative[i].operation, wide, lane_index(emitter),
                                     ids[0], 0);
            return true;
        }
    *source = g_str_equal(name, "broadcast_first")      ? first_active_lane(emitter)
              : scope == SCOPE_GROUP && call->count > 2 ? linear_index(emitter, ids, 3)
                                                        : ids[0];
    return builtin_is_among(name, "shuffle broadcast broadcast_first");
}

static Register count_bits(Emitter *emitter, const char *function, Register bits)
{
    return emit_call(emitter, scalar_function(function, narrow), bits, 0, 0);
}

static Register with_mask(Emitter *emitter, Register bits, const char *mask)
{
    return emit_operation(emitter, OP_AND, narrow, bits, lane_mask(emitter, mask), 0);
}

/* The functions that read a ballot's result. */
static bool translate_ballot_query(BuiltinCall *call, const char *name)
{
    Emitter *emitter = call->emitter;
    Register *result = call->result.parts;
    const Register bits = call->arguments[0].parts[0];
    if (g_str_equal(name, "ballot_bit_count"))
        *result = count_bits(emitter, "popcount", bits);
    else if (g_str_equal(name, "ballot_inclusive_scan"))
        *result = count_bits(emitter, "popcount", with_mask(emitter, bits, "sub_group_le_mask"));
    else if (g_str_equal(name, "ballot_exclusive_scan"))
        *result = count_bits(emitter, "popcount", with_mask(emitter, bits, "sub_group_lt_mask"));
    else if (g_str_equal(name, "inverse_ballot"))
        *result = count_bits(emitter, "popcount", with_mask(emitter, bits, "sub_group_eq_mask"));
    else if (g_str_equal(name, "ballot_find_lsb"))
        *result = count_bits(emitter, "ctz", bits);
    else if (g_str_equal(name, "ballot_find_msb"))
        *result =
            emit_operation(emitter, OP_SUB, narrow, emit_constant(emitter, narrow, WARP_LANES - 1),
                           count_bits(emitter, "clz", bits), 0);
    else if (g_str_equal(name, "ballot_bit_extract"))
        *result = emit_cast(
            emitter, narrow, SCALAR_UNSIGNED(1),
            emit_operation(emitter, OP_LSHR, narrow, bits, call->arguments[1].parts[0], 0));
    else
        return false;
    return true;
}

static Register is_same_in_all(Emitter *emitter, Scope scope, Scalar type, Register value)
{
    return emit_operation(emitter, type.is_real ? OP_FEQ : OP_EQ, type,
                          combine(emitter, scope, TOGETHER_REDUCE, "min", type, value),
                          combine(emitter, scope, TOGETHER_REDUCE, "max", type, value), 0);
}

static Register own_ballot_bit(Emitter *emitter, Register condition)
{
    return emit_operation(emitter, OP_SHL, narrow,
                          emit_operation(emitter, OP_NE, narrow, condition, 0, 0),
                          emit_cast(emitter, wide, narrow, lane_index(emitter)), 0);
}

static bool translate_vote(BuiltinCall *call, Scope scope, const char *name)
{
    Emitter *emitter = call->emitter;
    Register *result = call->result.parts;
    const Register first = call->arguments[0].parts[0];
    if (builtin_is_among(name, "all any"))
        *result = combine(emitter, scope, TOGETHER_REDUCE,
                          g_str_equal(name, "all") ? "logical_and" : "logical_or", narrow, first);
    else if (g_str_equal(name, "elect"))
        *result = emit_operation(emitter, OP_EQ, wide, lane_index(emitter),
                                 first_active_lane(emitter), 0);
    else if (g_str_equal(name, "ballot"))
        *result = combine(emitter, SCOPE_ACTIVE, TOGETHER_REDUCE, "or", narrow,
                          own_ballot_bit(emitter, first));
    else if (g_str_equal(name, "all_equal"))
        *result = is_same_in_all(emitter, scope, call->types[0], first);
    else
        return translate_ballot_query(call, name);
    return true;
}

static bool translate_collective(BuiltinCall *call, Scope scope, const char *name)
{
    static const char *const combinations[] = {[TOGETHER_REDUCE] = "reduce_",
                                               [TOGETHER_INCLUSIVE_SCAN] = "scan_inclusive_",
                                               [TOGETHER_EXCLUSIVE_SCAN] = "scan_exclusive_"};
    Emitter *emitter = call->emitter;
    const Value *value = &call->arguments[0];
    if (g_str_equal(name, "barrier")) {
        emit(emitter, together(scope, TOGETHER_BARRIER, value->parts[0], 0));
        return true;
    }
    for (Collective kind = TOGETHER_REDUCE; kind <= TOGETHER_EXCLUSIVE_SCAN; kind++)
        if (builtin_after(name, combinations[kind]) && call->count) {
            call->result.parts[0] =
                combine(emitter, scope, kind, builtin_after(name, combinations[kind]),
                        call->types[0], value->parts[0]);
            return true;
        }
    Register source = 0;
    if (translate_vote(call, scope, name))
        return true;
    if (!find_source(call, scope, name, &source))
        return false;
    /* Shuffles need only the lanes that they read. */
    scope = scope == SCOPE_GROUP || g_str_equal(name, "broadcast") ? scope : SCOPE_ACTIVE;
    for (guint i = 0; i < call->result.count; i++)
        call->result.parts[i] = emit_with_result(
            emitter, call->type, together(scope, TOGETHER_SHUFFLE, value->parts[i], source));
    return true;
}

/* CUDA's functions with a mask, which is their last argument. */
static bool translate_masked(BuiltinCall *call, const char *name)
{
    Emitter *emitter = call->emitter;
    const bool is_ballot = g_str_equal(name, "ballot");
    const char *function = is_ballot ? "or" : builtin_after(name, "reduce_");
    const Scalar type = is_ballot ? narrow : call->types[0];
    Instruction instruction =
        together(SCOPE_MASK, TOGETHER_BARRIER, call->arguments[0].parts[0], 0);
    instruction.c = call->arguments[call->count - 1].parts[0];
    if (is_ballot)
        instruction.a = own_ballot_bit(emitter, instruction.a);
    if (function) {
        instruction.operation = TOGETHER_REDUCE;
        instruction.b = emit_constant(emitter, type, scalar_identity(function, type));
        instruction.function = scalar_function(function, type);
    } else if (g_str_equal(name, "shuffle")) {
        instruction.operation = TOGETHER_SHUFFLE;
        instruction.b = emit_cast(emitter, narrow, wide, call->arguments[1].parts[0]);
    }
    call->result.parts[0] = emit_with_result(emitter, type, instruction);
    return !function || instruction.function.apply;
}

bool builtin_together(BuiltinCall *call)
{
    static const struct {
        const char *start;
        Scope scope;
    } families[] = {
        {"work_group_", SCOPE_GROUP},
        {"sub_group_non_uniform_", SCOPE_ACTIVE},
        {"sub_group_", SCOPE_WARP},
    };
    const char *name = g_str_equal(call->name, "barrier") ? "work_group_barrier" : call->name;
    if (builtin_after(name, "get_"))
        return translate_query(call, builtin_after(name, "get_"));
    if (builtin_after(name, "masked_") && call->count)
        return translate_masked(call, builtin_after(name, "masked_"));
    if (g_str_equal(name, "matrix_multiply"))
        return matrix_translate(call);
    if (g_str_equal(name, "wait_group_events")) {
        emit(call->emitter, together(SCOPE_GROUP, TOGETHER_WAIT, call->arguments[1].parts[0],
                                     call->arguments[0].parts[0]));
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (builtin_after(name, families[i].start))
            return translate_collective(call, families[i].scope,
                                        builtin_after(name, families[i].start));
    return false;
}
