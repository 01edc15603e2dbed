#include "vgpu/shortcuts.h"

#include "base/list.h"

enum {
    MAX_ADDRESS_REACH = 64, /* In instructions, before the access. */
    MAX_ADDRESS_PARTS = 12,
    MAX_SCALE = 1 << 15,
    MAX_ROUNDS = 32,
};

/* A run is a row of instructions that the same lanes go through with no others in between. */
typedef struct {
    Instruction *source; /* The DO_COMPUTE that sets it, or NULL. */
    guint run;           /* Of that. */
    guint uses;
    bool outlives_run;
    bool is_constant, is_parameter;
    guint64 value;
    guint32 parameters; /* A bit for each that it may point into. */
} RegisterFacts;

static Instruction *code_of(const Kernel *kernel)
{
    return (Instruction *)kernel->code->data;
}

static void add_use(RegisterFacts *facts, guint run)
{
    facts->uses++;
    facts->outlives_run |= facts->run != run;
}

static void add_edge_uses(const Kernel *kernel, RegisterFacts *facts, guint32 index, guint run)
{
    const Edge *edge = &g_array_index(kernel->edges, Edge, index);
    for (guint i = 0; i < edge->move_count; i++)
        add_use(&facts[g_array_index(kernel->moves, Move, edge->first_move + i).from], run);
}

/* Runs are numbered from 1. Collectives read the registers of lanes that are elsewhere, and the
 * lists of all but stores have no length, so those uses belong to no run. */
static void find_uses(const Kernel *kernel, RegisterFacts *facts)
{
    g_autofree guint *list_runs = g_new0(guint, kernel->lists->len);
    guint run = 1;
    FOR_VALUES (Instruction, at, kernel->code) {
        const Register operands[] = {at->a, at->b, at->c};
        for (size_t i = 0; i < G_N_ELEMENTS(operands); i++)
            add_use(&facts[operands[i]], at->opcode == DO_TOGETHER ? 0 : run);
        for (guint i = 0; at->opcode == DO_STORE && i < at->count; i++)
            list_runs[at->list + i] = run;
        for (int i = 0; i < (at->opcode == DO_BRANCH ? 2 : at->opcode == DO_JUMP); i++)
            add_edge_uses(kernel, facts, at->edges[i], run);
        if (at->opcode == DO_COMPUTE) {
            facts[at->result].source = at;
            facts[at->result].run = run;
        }
        run += instruction_ends_run(at);
    }
    for (guint i = 0; i < kernel->lists->len; i++)
        add_use(&facts[g_array_index(kernel->lists, Register, i)], list_runs[i]);
}

typedef struct {
    RegisterFacts *facts;
    const Instruction *access;
    guint run;
    SimpleAddress address;
    int terms, part_count;
    Instruction *parts[MAX_ADDRESS_PARTS];
} AddressReader;

/* The instruction that sets the register, if it is a wide operation shortly before the access. */
static const Instruction *take_part(AddressReader *reader, Register place)
{
    const RegisterFacts *facts = &reader->facts[place];
    if (facts->run != reader->run || facts->source->size != sizeof(guint64) ||
        reader->access - facts->source > MAX_ADDRESS_REACH ||
        reader->part_count == MAX_ADDRESS_PARTS)
        return NULL;
    reader->address.reach = MAX(reader->address.reach, reader->access - facts->source);
    return reader->parts[reader->part_count++] = facts->source;
}

static bool read_term(AddressReader *reader, Register place, guint64 scale)
{
    const RegisterFacts *facts = reader->facts;
    SimpleAddress *address = &reader->address;
    if (scale < 1 || scale > MAX_SCALE)
        return false;
    if (facts[place].is_constant)
        return facts[place].value <= MAX_SCALE &&
               g_uint_checked_add(&address->offset, address->offset, facts[place].value * scale);
    const Instruction *part = take_part(reader, place);
    if (part && part->operation == OP_MUL)
        return facts[part->b].is_constant && facts[part->b].value <= MAX_SCALE &&
               read_term(reader, part->a, scale * facts[part->b].value);
    if (!part || reader->terms == G_N_ELEMENTS(address->indices) ||
        (part->operation != OP_ZERO_EXTEND && part->operation != OP_SIGN_EXTEND))
        return false;
    address->indices[reader->terms] = part->a;
    address->scales[reader->terms++] = scale;
    return true;
}

static bool read_address(AddressReader *reader, Register place)
{
    const RegisterFacts *facts = reader->facts;
    if (facts[place].is_constant || facts[place].is_parameter)
        return (reader->address.base = place);
    const Instruction *part = take_part(reader, place);
    return part && part->operation == OP_ADD_SHIFTED && facts[part->c].is_constant &&
           facts[part->c].value < 32 && read_term(reader, part->b, 1ULL << facts[part->c].value) &&
           read_address(reader, part->a);
}

/* A part is put off once nothing but simple addresses uses it. Each comes before its operands. */
static void find_simple_address(RegisterFacts *facts, Instruction *access, guint run)
{
    AddressReader reader = {facts, access, run, .terms = 0};
    if (!read_address(&reader, access->a))
        return;
    access->address = reader.address;
    facts[access->a].uses--;
    for (int i = 0; i < reader.part_count; i++) {
        Instruction *part = reader.parts[i];
        if (facts[part->result].uses || part->is_put_off)
            continue;
        part->is_put_off = true;
        facts[part->a].uses--;
        facts[part->b].uses--;
    }
}

static bool add_parameters(RegisterFacts *facts, guint32 parameters)
{
    const bool grows = parameters & ~facts->parameters;
    facts->parameters |= parameters;
    return grows;
}

/* A wide value that comes from memory or from another lane may point anywhere. Returns whether
 * another round is needed. */
static bool follow_pointers(const Kernel *kernel, RegisterFacts *facts)
{
    bool grows = false;
    FOR_VALUES (const Instruction, at, kernel->code) {
        if (!at->is_wide || !at->result || at->opcode == DO_QUERY || at->opcode == DO_UNSET)
            continue;
        const guint32 from =
            facts[at->a].parameters | facts[at->b].parameters | facts[at->c].parameters;
        for (guint i = 0; i < (at->opcode == DO_LOAD ? at->count : 1U); i++)
            grows |= add_parameters(&facts[at->result + i], at->opcode <= DO_CALL ? from : ~0U);
    }
    FOR_VALUES (const Move, move, kernel->moves)
        grows |= add_parameters(&facts[move->to], facts[move->from].parameters);
    return grows;
}

static guint32 find_unwritten_parameters(const Kernel *kernel, RegisterFacts *facts)
{
    for (int round = 0; follow_pointers(kernel, facts); round++)
        if (round == MAX_ROUNDS)
            return 0;
    guint32 written = 0;
    FOR_VALUES (const Instruction, at, kernel->code)
        if ((at->opcode >= DO_STORE && at->opcode <= DO_FORGET) || at->opcode == DO_TOGETHER)
            written |= facts[at->a].parameters;
    return ~written;
}

void shortcuts_find(Kernel *kernel)
{
    if (code_of(kernel)->opcode == DO_UNSUPPORTED)
        return;
    g_autofree RegisterFacts *facts = g_new0(RegisterFacts, kernel->register_count);
    facts[0].is_constant = true;
    FOR_VALUES (const Constant, constant, kernel->constants)
        facts[constant->place] = (RegisterFacts){.is_constant = true, .value = constant->value};
    for (guint i = 0; i < kernel->parameters->len; i++) {
        const Parameter *parameter = &g_array_index(kernel->parameters, Parameter, i);
        facts[parameter->place].is_parameter = parameter->is_pointer;
        facts[parameter->place].parameters =
            parameter->is_pointer && i < CLG_MAX_ARGUMENTS ? 1U << i : 0;
    }
    find_uses(kernel, facts);
    kernel->unwritten_parameters = find_unwritten_parameters(kernel, facts);
    guint run = 1;
    FOR_VALUES (Instruction, at, kernel->code) {
        at->fills_all_lanes = at->opcode == DO_COMPUTE
                                  ? !facts[at->result].outlives_run
                                  : at->opcode == DO_QUERY && facts[at->a].is_constant;
        at->moves_words = (at->opcode == DO_LOAD || at->opcode == DO_STORE) &&
                          at->size == sizeof(guint32) && !at->is_volatile && !at->is_poll;
        if (at->moves_words)
            find_simple_address(facts, at, run);
        run += instruction_ends_run(at);
    }
}
