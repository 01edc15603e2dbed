#include "vgpu/translate.h"

#include <string.h>

#include "vgpu/builtin.h"
#include "vgpu/expression.h"
#include "vgpu/parameters.h"

enum {
    MAX_USE_DEPTH = 6,
    MAX_BLOCKS = 20000,
};

static Block *block_of(const Translator *translator, Ref block)
{
    return g_hash_table_lookup(translator->blocks->by_ir, block);
}

static void add_phi_moves(Translator *translator, Ref phi, const Block *from, GArray *moves)
{
    guint way = 0;
    while (llvm.GetIncomingBlock(phi, way) != from->ir)
        way++;
    const Value to = value_of(translator, phi);
    const Value source = value_of(translator, llvm.GetIncomingValue(phi, way));
    for (guint i = 0; i < to.count; i++) {
        const Move move = {to.parts[i], source.parts[i], type_part(llvm.TypeOf(phi), i).bits > 32};
        if (move.to != move.from)
            g_array_append_val(moves, move);
    }
}

/* Its target is a block's rank until every block has its place. Moves happen one after another, so
 * a register that an earlier one overwrites is saved first. */
static guint32 add_edge(Translator *translator, const Block *from, Ref to)
{
    Kernel *kernel = translator->emitter.kernel;
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(Move));
    for (Ref phi = llvm.GetFirstInstruction(to); llvm_opcode(phi) == IR_PHI;
         phi = llvm.GetNextInstruction(phi))
        add_phi_moves(translator, phi, from, moves);
    Edge edge = {kernel->code->len, block_of(translator, to)->rank, kernel->moves->len, 0};
    g_autoptr(GHashTable) overwritten = g_hash_table_new(NULL, NULL);
    for (Move *move = (Move *)moves->data; move < (Move *)moves->data + moves->len; move++) {
        if (g_hash_table_contains(overwritten, GUINT_TO_POINTER(move->from))) {
            const Move saving = {emit_registers(&translator->emitter, 1), move->from,
                                 move->is_wide};
            g_array_append_val(kernel->moves, saving);
            move->from = saving.to;
        }
        g_hash_table_add(overwritten, GUINT_TO_POINTER(move->to));
    }
    g_array_append_vals(kernel->moves, moves->data, moves->len);
    edge.move_count = kernel->moves->len - edge.first_move;
    g_array_append_val(kernel->edges, edge);
    return kernel->edges->len - 1;
}

/* With no second target, lanes that do not branch go on to the next instruction. */
static void emit_branch(Translator *translator, const Block *from, Register condition, Ref first,
                        Ref second)
{
    Kernel *kernel = translator->emitter.kernel;
    Instruction branch = {.opcode = DO_BRANCH, .a = condition};
    branch.edges[0] = add_edge(translator, from, first);
    branch.edges[1] = second ? add_edge(translator, from, second) : kernel->edges->len;
    if (!second)
        g_array_append_vals(kernel->edges, &(Edge){kernel->code->len, G_MAXUINT32, 0, 0}, 1);
    branch.leaves_loop =
        from->loop && (!block_is_in_loop(block_of(translator, first), from->loop) ||
                       (second && !block_is_in_loop(block_of(translator, second), from->loop)));
    emit(&translator->emitter, branch);
}

static void translate_jump(Translator *translator, const Block *block, Ref end)
{
    Emitter *emitter = &translator->emitter;
    const bool is_switch = llvm_opcode(end) == IR_SWITCH;
    const guint ways = llvm.GetNumSuccessors(end);
    const Register chooser = ways > 1 ? value_operand(translator, end, 0).parts[0] : 0;
    if (ways == 2 && !is_switch) {
        emit_branch(translator, block, chooser, llvm.GetSuccessor(end, 0),
                    llvm.GetSuccessor(end, 1));
        return;
    }
    for (guint way = 1; way < ways; way++) {
        Ref label = llvm.GetSwitchCaseValue ? llvm.GetSwitchCaseValue(end, way)
                                            : llvm.GetOperand(end, 2 * way);
        const Register is_chosen = emit_operation(emitter, OP_EQ, type_part(llvm.TypeOf(label), 0),
                                                  chooser, value_of(translator, label).parts[0], 0);
        emit_branch(translator, block, is_chosen, llvm.GetSuccessor(end, way), NULL);
    }
    emit(emitter, (Instruction){.opcode = DO_JUMP,
                                .edges = {add_edge(translator, block, llvm.GetSuccessor(end, 0))}});
}

/* Whether a branch depends on the value. */
static bool decides_branch(Ref value, int depth)
{
    for (Ref use = llvm.GetFirstUse(value); use && depth < MAX_USE_DEPTH;
         use = llvm.GetNextUse(use)) {
        const int opcode = llvm_opcode(llvm.GetUser(use));
        if (opcode == IR_BR || opcode == IR_SWITCH ||
            (opcode != IR_LOAD && decides_branch(llvm.GetUser(use), depth + 1)))
            return true;
    }
    return false;
}

/* A pointer in CUDA does not say where it points. */
static bool is_in_local_memory(const Translator *translator, Ref pointer)
{
    Ref typed = translator->program->is_cuda ? value_root(pointer) : pointer;
    return llvm.GetTypeKind(llvm.TypeOf(typed)) == IR_POINTER_TYPE &&
           llvm.GetPointerAddressSpace(llvm.TypeOf(typed)) == SPACE_LOCAL;
}

/* CUDA's functions return structures in registers, which go to and from memory part by part. */
static Value translate_parts_access(Translator *translator, Ref pointer, Ref type, Value value,
                                    bool stores)
{
    Emitter *emitter = &translator->emitter;
    for (guint i = 0; i < value.count; i++) {
        Instruction access = builtin_access(translator, stores ? DO_STORE : DO_LOAD, pointer,
                                            type_part(type, i), 1, 1);
        const guint64 offset = type_part_offset(translator->layout, type, i);
        access.a =
            emit_offset(emitter, access.a, emit_constant(emitter, SCALAR_UNSIGNED(64), offset), 1);
        if (stores)
            builtin_store(translator, access, &(Value){1, {value.parts[i]}});
        else
            value.parts[i] = builtin_load(translator, access).parts[0];
    }
    return stores ? (Value){0} : value;
}

static Value translate_access(Translator *translator, Ref instruction, GHashTable *swapped)
{
    const bool stores = llvm_opcode(instruction) == IR_STORE;
    Ref pointer = llvm.GetOperand(instruction, stores);
    Ref type = llvm.TypeOf(stores ? llvm.GetOperand(instruction, 0) : instruction);
    if (type_is_aggregate(type))
        return translate_parts_access(translator, pointer, type,
                                      stores ? value_operand(translator, instruction, 0)
                                             : (Value){.count = type_count(type)},
                                      stores);
    Instruction access =
        builtin_access(translator, stores ? DO_STORE : DO_LOAD, pointer, type_part(type, 0),
                       type_count(type), llvm.GetAlignment(instruction));
    access.is_volatile = llvm.GetVolatile(instruction);
    if (stores) {
        const Value value = value_operand(translator, instruction, 0);
        builtin_store(translator, access, &value);
        return (Value){0};
    }
    access.is_poll = g_hash_table_contains(swapped, value_root(pointer)) ||
                     (access.is_volatile && translator->emitter.place.is_in_loop &&
                      !is_in_local_memory(translator, pointer) && decides_branch(instruction, 0));
    return builtin_load(translator, access);
}

static Value translate_unset(Translator *translator, Ref instruction)
{
    g_autofree char *name = value_source_name(instruction);
    Value value = {.count = type_count(llvm.TypeOf(instruction))};
    if (!llvm.GetFirstUse(instruction))
        return value;
    const Register place =
        emit_with_result(&translator->emitter, SCALAR_UNSIGNED(64),
                         (Instruction){.opcode = DO_UNSET, .text = g_intern_string(name)});
    for (guint i = 0; i < value.count; i++)
        value.parts[i] = place;
    return value;
}

static bool is_wider_than_64(Ref value)
{
    Ref type = llvm.TypeOf(value);
    return llvm.GetTypeKind(type) == IR_INTEGER_TYPE && llvm.GetIntTypeWidth(type) > 64;
}

/* OpenCL's `long long` has 128 bits, but people write it for 64. So it runs as 64, unless it is in
 * memory or the code looks for its upper half. */
static bool needs_128_bits(Ref instruction)
{
    const int opcode = llvm_opcode(instruction);
    if (opcode == IR_STORE)
        return is_wider_than_64(llvm.GetOperand(instruction, 0));
    if (!is_wider_than_64(instruction))
        return false;
    const bool shifts = opcode >= IR_SHL && opcode <= IR_ASHR;
    if (!shifts && !(opcode >= IR_UDIV && opcode <= IR_SREM))
        return opcode == IR_LOAD || opcode == IR_CALL;
    Ref amount = llvm.GetOperand(instruction, 1);
    return llvm_opcode(llvm.GetOperand(instruction, 0)) == IR_MUL ||
           (shifts && (llvm_value_kind(amount) != IR_CONSTANT_INTEGER ||
                       llvm.ConstIntGetZExtValue(amount) >= 64));
}

static Value translate_instruction(Translator *translator, const Block *block, Ref instruction,
                                   GHashTable *swapped)
{
    switch (llvm_opcode(instruction)) {
    case IR_PHI:
    case IR_ALLOCA:
        return value_of(translator, instruction);
    case IR_LOAD:
    case IR_STORE:
        return translate_access(translator, instruction, swapped);
    case IR_CALL:
        return builtin_translate(translator, instruction);
    case IR_BR:
    case IR_SWITCH:
        translate_jump(translator, block, instruction);
        return (Value){0};
    case IR_FREEZE:
        if (llvm_value_kind(llvm.GetOperand(instruction, 0)) == IR_UNDEF)
            return translate_unset(translator, instruction);
        return expression_translate(translator, instruction);
    default:
        break;
    }
    const bool ends_block = instruction == llvm.GetBasicBlockTerminator(block->ir);
    if (!ends_block && type_count(llvm.TypeOf(instruction)))
        return expression_translate(translator, instruction);
    if (llvm_opcode(instruction) != IR_RET && llvm_opcode(instruction) != IR_UNREACHABLE)
        emit_unsupported(&translator->emitter, "a compiler extension");
    emit(&translator->emitter, (Instruction){.opcode = DO_RETURN});
    return (Value){0};
}

static void set_place(Emitter *emitter, Ref instruction)
{
    Ref location = llvm.InstructionGetDebugLoc(instruction);
    if (!location || !llvm.DILocationGetLine(location))
        return;
    emitter->place.line = llvm.DILocationGetLine(location);
    emitter->place.call_line = 0;
    while ((location = llvm.DILocationGetInlinedAt(location)))
        emitter->place.call_line = llvm.DILocationGetLine(location);
}

/* The arrays that the kernel compares and swaps. A plain read of one only seeds such a loop. */
static GHashTable *find_swapped(Ref function)
{
    GHashTable *roots = g_hash_table_new(NULL, NULL);
    FOR_LLVM_BLOCKS (block, function)
        FOR_LLVM_INSTRUCTIONS (call, block) {
            const char *name =
                llvm_opcode(call) == IR_CALL ? llvm_name(llvm.GetCalledValue(call)) : "";
            if (strstr(name, "_cmpxchg") || strstr(name, "_compare_exchange"))
                g_hash_table_add(roots, value_root(llvm.GetOperand(call, 0)));
        }
    return roots;
}

static void translate_blocks(Translator *translator)
{
    Emitter *emitter = &translator->emitter;
    g_autoptr(GHashTable) swapped = find_swapped(translator->function);
    for (guint i = 0; i < translator->blocks->order->len; i++) {
        Block *block = translator->blocks->order->pdata[i];
        block->first = emitter->kernel->code->len;
        emitter->place.is_in_loop = block->loop;
        FOR_LLVM_INSTRUCTIONS (instruction, block->ir) {
            Ref type = llvm.TypeOf(instruction);
            emitter->is_full |= type_count(type) > CODE_MAX_COMPONENTS;
            if (emitter->is_full)
                return;
            set_place(emitter, instruction);
            if (needs_128_bits(instruction))
                emit_unsupported(emitter, "128-bit integers");
            value_define(translator, instruction,
                         translate_instruction(translator, block, instruction, swapped));
        }
        block->end = emitter->kernel->code->len;
    }
}

static void link_blocks(Kernel *kernel, const GPtrArray *order)
{
    g_autofree guint *first_by_rank = g_new(guint, order->len);
    for (guint i = 0; i < order->len; i++) {
        const Block *block = order->pdata[i];
        first_by_rank[block->rank] = block->first;
        Loop loop = {.first = block->first};
        for (guint j = i; block->loop == block && j < order->len; j++)
            if (block_is_in_loop(order->pdata[j], block))
                loop.end = ((Block *)order->pdata[j])->end;
        for (guint at = loop.first; at < loop.end; at++)
            loop.has_barrier |= kernel_code(kernel)[at].opcode == DO_TOGETHER;
        if (loop.end)
            g_array_append_val(kernel->loops, loop);
    }
    for (guint i = 0; i < kernel->edges->len; i++) {
        Edge *edge = &g_array_index(kernel->edges, Edge, i);
        edge->target = edge->target == G_MAXUINT32 ? edge->source + 1 : first_by_rank[edge->target];
    }
}

static Kernel *kernel_new(const Translator *translator)
{
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){
        .name = g_strdup(llvm_name(translator->function)),
        .program = translator->program,
        .line = llvm.GetDebugLocLine(translator->function),
        .parameters = g_array_new(false, false, sizeof(Parameter)),
        .code = g_array_new(false, false, sizeof(Instruction)),
        .lists = g_array_new(false, false, sizeof(Register)),
        .edges = g_array_new(false, false, sizeof(Edge)),
        .moves = g_array_new(false, false, sizeof(Move)),
        .loops = g_array_new(false, false, sizeof(Loop)),
        .constants = g_array_new(false, false, sizeof(Constant)),
        .objects = g_array_new(false, false, sizeof(guint)),
    };
    Ref group =
        llvm_function_metadata(translator->context, translator->function, "reqd_work_group_size");
    for (int axis = 0; group && axis < 3; axis++)
        kernel->required_group[axis] = llvm.ConstIntGetZExtValue(llvm.GetOperand(group, axis));
    return kernel;
}

static Kernel *translate_kernel(Translator *translator)
{
    Kernel *kernel = kernel_new(translator);
    Emitter *emitter = &translator->emitter;
    emitter_init(emitter, kernel);
    emitter->place.line = kernel->line;
    g_autoptr(GHashTable) values = translator->values =
        g_hash_table_new_full(NULL, NULL, NULL, g_free);
    parameters_translate(translator);
    emitter->is_full |= llvm.CountBasicBlocks(translator->function) > MAX_BLOCKS;
    g_autoptr(Blocks) blocks = translator->blocks =
        emitter->is_full ? NULL : blocks_new(translator->function);
    if (blocks)
        translate_blocks(translator);
    if (blocks && !emitter->is_full) {
        link_blocks(kernel, blocks->order);
    } else {
        g_array_set_size(kernel->code, 0);
        g_array_set_size(kernel->edges, 0);
        emit_unsupported(emitter, "a kernel of this length");
    }
    emitter_clear(emitter);
    return kernel;
}

Program *translate_module(Ref module, bool is_cuda, GString *errors)
{
    Program *program = g_new(Program, 1);
    *program = (Program){.module = module,
                         .is_cuda = is_cuda,
                         .kernels = g_ptr_array_new(),
                         .variables = g_array_new(false, false, sizeof(Variable)),
                         .smallest_access = {4, 4, 4, 4}};
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    Translator translator = {.translate_expression = expression_translate,
                             .program = program,
                             .context = llvm.GetModuleContext(module),
                             .layout = llvm.GetModuleDataLayout(module),
                             .objects = objects,
                             .errors = errors};
    FOR_LLVM_FUNCTIONS (function, module) {
        translator.function = function;
        if (llvm.GetFunctionCallConv(function) == IR_SPIR_KERNEL && !llvm.IsDeclaration(function))
            g_ptr_array_add(program->kernels, translate_kernel(&translator));
    }
    return program;
}
