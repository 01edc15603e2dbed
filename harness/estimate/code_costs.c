#include "estimate/code_costs.h"

#include "vgpu/builtin.h"

enum {
    LEAST_REGISTERS = 20,
    MOST_REGISTERS = 255,
    SLOW_SLOTS = 8,
    /* A quarter of an H100's unit makes WMMA's 4,096 products at about 256 a cycle. */
    MATRIX_SLOTS = 16,
    MAX_CONDITION_DEPTH = 3,
};

typedef struct {
    const Instruction *definition; /* NULL for constants, parameters and phis. */
    bool is_constant;
    bool is_data;  /* It is used for more than an address. */
    guint64 shape; /* Equal for registers that differ only by a constant. */
} RegisterFacts;

static bool is_operation(const Instruction *instruction, LaneOperation first, LaneOperation last)
{
    return instruction && instruction->opcode == DO_COMPUTE && instruction->operation >= first &&
           instruction->operation <= last;
}

/* Sums, multiples and changes of width, through which a constant can be moved into the access. */
static bool is_linear(const Instruction *instruction, const RegisterFacts *facts)
{
    if (is_operation(instruction, OP_MUL, OP_MUL) || is_operation(instruction, OP_SHL, OP_SHL) ||
        is_operation(instruction, OP_OR, OP_OR))
        return facts[instruction->b].is_constant;
    return is_operation(instruction, OP_ADD, OP_ADD_SHIFTED) ||
           is_operation(instruction, OP_ZERO_EXTEND, OP_TRUNCATE);
}

static guint64 shape_of(const Instruction *instruction, const RegisterFacts *facts)
{
    const guint64 a = facts[instruction->a].shape, b = facts[instruction->b].shape;
    const bool scales = instruction->operation == OP_MUL || instruction->operation == OP_SHL;
    if (!scales && !b)
        return a;
    return clg_stream(a, clg_stream(scales ? instruction->b : b,
                                    instruction->c * OP_COUNT + instruction->operation));
}

static RegisterFacts *find_facts(const Kernel *kernel)
{
    RegisterFacts *facts = g_new0(RegisterFacts, kernel->register_count);
    facts[0].is_constant = true;
    for (guint i = 0; i < kernel->constants->len; i++)
        facts[g_array_index(kernel->constants, Constant, i).place].is_constant = true;
    for (guint i = 0; i < kernel->register_count; i++)
        facts[i].shape = facts[i].is_constant ? 0 : i;
    for (guint i = 0; i < kernel->moves->len; i++)
        facts[g_array_index(kernel->moves, Move, i).from].is_data = true;
    for (guint i = 0; i < kernel->lists->len; i++)
        facts[g_array_index(kernel->lists, Register, i)].is_data = true;
    const Instruction *first = kernel_code(kernel), *end = first + kernel->code->len;
    for (const Instruction *at = first; at < end; at++) {
        if (at->result)
            facts[at->result].definition = at;
        if (at->result && is_linear(at, facts))
            facts[at->result].shape = shape_of(at, facts);
    }
    for (const Instruction *at = end; at-- > first;) {
        if (is_linear(at, facts) && !facts[at->result].is_data)
            continue;
        facts[at->a].is_data |= at->opcode < DO_LOAD || at->opcode > DO_FORGET;
        facts[at->b].is_data = facts[at->c].is_data = true;
    }
    return facts;
}

static double call_slots(const Instruction *call, const GpuModel *gpu)
{
    const char *name = call->builtin ?: "";
    const ScalarFunction *function = &call->function;
    if (!function->from.is_real || !function->to.is_real || !*name ||
        builtin_after(name, "convert_") || builtin_after(name, "v") || builtin_after(name, "is") ||
        builtin_is_among(name, "floor ceil trunc rint round step mix copysign sign"))
        return gpu->conversion_slots;
    if (builtin_after(name, "native_") || builtin_after(name, "half_") ||
        g_str_equal(name, "rsqrt"))
        return gpu->native_slots;
    return builtin_after(name, "pow") ? gpu->pow_slots : gpu->function_slots;
}

static double real_slots(const Instruction *instruction, const GpuModel *gpu)
{
    const double precision = instruction->size == 8 ? gpu->double_slots : 1;
    if (!is_operation(instruction, OP_FDIV, OP_FDIV) &&
        !is_operation(instruction, OP_SQRT, OP_SQRT))
        return instruction->operation >= OP_FROM_SIGNED ? gpu->conversion_slots : precision;
    if (builtin_is_among(instruction->builtin ?: "", "length distance normalize"))
        return gpu->length_slots;
    return gpu->real_division_slots * precision * precision;
}

static double compute_slots(const Instruction *instruction, const RegisterFacts *facts,
                            const GpuModel *gpu)
{
    const double words = instruction->size / 4.0;
    if (is_operation(instruction, OP_ZERO_EXTEND, OP_TRUNCATE))
        return 0;
    if (instruction->operation >= OP_FADD)
        return real_slots(instruction, gpu);
    if (is_operation(instruction, OP_UDIV, OP_SREM))
        return words * words * (facts[instruction->b].is_constant ? 3 : gpu->division_slots);
    /* Indices mostly fit in 32 bits, and one instruction then makes a whole address. */
    return gpu->integer_slots * (instruction->operation == OP_ADD_SHIFTED ? 1 : (1 + words) / 2);
}

static double slots_of(const Instruction *instruction, const RegisterFacts *facts,
                       const GpuModel *gpu)
{
    switch (instruction->opcode) {
    case DO_COMPUTE:
        return compute_slots(instruction, facts, gpu);
    case DO_CALL:
        return call_slots(instruction, gpu);
    case DO_UNSET:
    case DO_FORGET:
    case DO_JUMP:
        return 0;
    case DO_TOGETHER:
        if (instruction->operation == TOGETHER_MULTIPLY)
            return MATRIX_SLOTS;
        /* A reduction or scan takes a shuffle and an addition for each doubling. */
        return instruction->operation == TOGETHER_BARRIER ||
                       instruction->operation == TOGETHER_SHUFFLE
                   ? 2
               : instruction->scope == SCOPE_GROUP ? 30
                                                   : 10;
    case DO_ATOMIC:
        return 4;
    default:
        return 1;
    }
}

const char *code_costs_name(const Instruction *instruction)
{
    return instruction->builtin                          ? instruction->builtin
           : is_operation(instruction, OP_UDIV, OP_SREM) ? "/"
                                                         : "double";
}

static guint16 line_index(GArray *lines, GHashTable *indices, guint line)
{
    if (!g_hash_table_contains(indices, GUINT_TO_POINTER(line))) {
        g_hash_table_insert(indices, GUINT_TO_POINTER(line), GUINT_TO_POINTER(lines->len));
        g_array_append_val(lines, line);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(indices, GUINT_TO_POINTER(line)));
}

static void price_instructions(CodeCosts *costs, const RegisterFacts *facts, const GpuModel *gpu)
{
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    for (guint pc = 0; pc < costs->kernel->code->len; pc++) {
        const Instruction *at = &kernel_code(costs->kernel)[pc];
        const RegisterFacts *result = &facts[at->result];
        const bool is_folded = is_linear(at, facts) && !result->is_data &&
                               (result->shape == facts[at->a].shape ||
                                !g_hash_table_add(addresses, GSIZE_TO_POINTER(result->shape)));
        const double slots = is_folded ? 0 : slots_of(at, facts, gpu);
        costs->instructions[pc] = (InstructionCost){
            .slots = slots,
            .is_slow = (slots >= SLOW_SLOTS && at->opcode <= DO_CALL) ||
                       (is_operation(at, OP_FADD, OP_FORD) && at->size == 8),
            .is_product = is_operation(at, OP_FMUL, OP_FMUL) || is_operation(at, OP_FMA, OP_FMA),
            .line = line_index(costs->lines, indices, at->line),
        };
    }
}

static bool is_inside(const Kernel *kernel, const Loop *loop, const Instruction *instruction)
{
    return instruction && instruction >= kernel_code(kernel) + loop->first &&
           instruction < kernel_code(kernel) + loop->end;
}

static const Instruction *find_test(const RegisterFacts *facts, Register condition, int depth)
{
    const Instruction *at = facts[condition].definition;
    if (is_operation(at, OP_EQ, OP_SLE))
        return at;
    const bool joins_tests =
        is_operation(at, OP_AND, OP_XOR) || is_operation(at, OP_SELECT, OP_SELECT);
    return joins_tests && depth < MAX_CONDITION_DEPTH
               ? find_test(facts, at->a, depth + 1) ?: find_test(facts, at->b, depth + 1)
               : NULL;
}

/* Returns how many words go round the loop in registers. */
static guint study_way_back(const Kernel *kernel, const Loop *loop, const Edge *edge,
                            const RegisterFacts *facts, LoopCost *cost)
{
    guint words = 0;
    for (guint i = 0; i < edge->move_count; i++) {
        const Move *move = &g_array_index(kernel->moves, Move, edge->first_move + i);
        const Instruction *step = facts[move->from].definition;
        words += 1 + move->is_wide;
        if (!is_operation(step, OP_ADD, OP_SUB) &&
            !is_operation(step, OP_ADD_SHIFTED, OP_ADD_SHIFTED))
            continue;
        const Register amount = step->a == move->to ? step->b : step->a;
        const Instruction *source = facts[amount].definition;
        if ((step->a != move->to && step->b != move->to) || amount == move->to ||
            (is_inside(kernel, loop, source) && source->opcode != DO_QUERY))
            continue;
        g_array_append_vals(cost->counters, move, 1);
        cost->is_unrolled |= facts[amount].is_constant;
    }
    return words;
}

static guint study_loop(CodeCosts *costs, guint index, const RegisterFacts *facts)
{
    const Kernel *kernel = costs->kernel;
    const Loop *loop = &g_array_index(kernel->loops, Loop, index);
    LoopCost *cost = &costs->loops[index];
    cost->counters = g_array_new(false, false, sizeof(Move));
    guint words = 0, exits = 0;
    for (guint i = 0; i < kernel->edges->len; i++) {
        const Edge *edge = &g_array_index(kernel->edges, Edge, i);
        const Instruction *branch = &kernel_code(kernel)[edge->source];
        if (!is_inside(kernel, loop, branch))
            continue;
        if (edge->target == loop->first)
            words = study_way_back(kernel, loop, edge, facts, cost);
        if (edge->target >= loop->first && edge->target < loop->end)
            continue;
        cost->test = find_test(facts, branch->a, 0) ?: cost->test;
        exits += cost->test == facts[branch->a].definition ? 1 : 2;
    }
    const bool has_inner = index + 1 < kernel->loops->len && loop[1].first < loop->end;
    const guint length = loop->end - loop->first;
    cost->has_one_exit = exits == 1;
    cost->is_unrolled &= cost->has_one_exit && !has_inner && !loop->has_barrier;
    cost->rounds_to_watch = has_inner || length > 300 ? 4 : length > 60 ? 8 : 16;
    costs->loop_at[loop->first] = index;
    return words;
}

CodeCosts *code_costs_new(const Kernel *kernel, const GpuModel *gpu)
{
    CodeCosts *costs = g_new(CodeCosts, 1);
    *costs = (CodeCosts){.kernel = kernel,
                         .instructions = g_new(InstructionCost, kernel->code->len),
                         .loops = g_new0(LoopCost, kernel->loops->len),
                         .loop_at = g_new(int, kernel->code->len),
                         .lines = g_array_new(false, false, sizeof(guint))};
    g_autofree RegisterFacts *facts = find_facts(kernel);
    price_instructions(costs, facts, gpu);
    for (guint pc = 0; pc < kernel->code->len; pc++)
        costs->loop_at[pc] = -1;
    guint words = 0;
    for (guint i = 0; i < kernel->loops->len; i++) {
        const guint own = study_loop(costs, i, facts);
        words = MAX(words, own);
    }
    /* Values that go round a loop need about half as many again for their operands. */
    costs->registers = MIN(LEAST_REGISTERS + words * 3 / 2, MOST_REGISTERS);
    return costs;
}

void code_costs_free(CodeCosts *costs)
{
    for (guint i = 0; i < costs->kernel->loops->len; i++)
        g_array_unref(costs->loops[i].counters);
    g_array_unref(costs->lines);
    g_free(costs->loop_at);
    g_free(costs->loops);
    g_free(costs->instructions);
    g_free(costs);
}
