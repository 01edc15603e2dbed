#include "vgpu/unset.h"

static LaneMask set_and_equal(const Warp *warp, const Instruction *instruction, guint64 value)
{
    const bool is_wide = instruction->is_wide;
    return (lanes_equal(&warp->registers[instruction->a], value, is_wide) &
            ~warp->unset[instruction->a]) |
           (lanes_equal(&warp->registers[instruction->b], value, is_wide) &
            ~warp->unset[instruction->b]);
}

static guint64 unset_bits_of(const Warp *warp, Register place, guint lane)
{
    return warp->unset[place] >> lane & 1 ? warp->unset_bits[place] : 0;
}

/* Which bits of one lane's result depend on unset ones, for an operation that keeps_bits_apart. */
static guint64 unset_bits_in_lane(const Warp *warp, const Instruction *instruction, guint lane)
{
    const bool is_wide = instruction->size == sizeof(guint64);
    const guint width = 8 * instruction->size;
    const guint64 all = scalar_mask(width);
    const guint64 a = lanes_get(&warp->registers[instruction->a], lane, is_wide);
    const guint64 b = lanes_get(&warp->registers[instruction->b], lane, is_wide);
    const guint64 in_a = unset_bits_of(warp, instruction->a, lane) & all;
    const guint64 in_b = unset_bits_of(warp, instruction->b, lane) & all;
    switch (instruction->operation) {
    case OP_AND:
        return (in_a & in_b) | (in_a & b) | (in_b & a);
    case OP_OR:
        return (in_a & in_b) | (in_a & ~b) | (in_b & ~a);
    case OP_SHL:
        return in_b ? all : in_a << b % width & all;
    case OP_LSHR:
        return in_b ? all : in_a >> b % width;
    case OP_ASHR:
        return in_b ? all
                    : in_a >> b % width | (in_a >> (width - 1) ? all & ~(all >> b % width) : 0);
    case OP_ADD_SHIFTED: {
        /* A carry can reach every higher bit. */
        const guint64 bits =
            in_a | in_b << warp->registers[instruction->c].u32[lane << is_wide] % width;
        return (bits | -bits) & all;
    }
    case OP_XOR:
        return in_a | in_b;
    default:
        return (guint32)in_a;
    }
}

static bool keeps_bits_apart(int operation)
{
    return (operation >= OP_SHL && operation <= OP_XOR) || operation == OP_ADD_SHIFTED ||
           operation == OP_ZERO_EXTEND || operation == OP_TRUNCATE;
}

void unset_pass_on(Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const Register places[] = {instruction->a, instruction->b, instruction->c};
    LaneMask matters[] = {lanes, lanes, lanes};
    const int operation = instruction->opcode == DO_COMPUTE ? instruction->operation : OP_MOVE;
    if (operation == OP_SELECT) {
        const LaneMask takes_second = lanes_equal(&warp->registers[instruction->c], 0, false);
        matters[0] &= ~takes_second;
        matters[1] &= takes_second;
    } else if (operation == OP_AND || operation == OP_MUL || operation == OP_OR) {
        matters[0] = matters[1] =
            lanes & ~set_and_equal(warp, instruction, operation == OP_OR ? G_MAXUINT64 : 0);
    }
    LaneMask unset = 0;
    guint16 origin = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (warp->unset[places[i]] & matters[i]) {
            unset |= warp->unset[places[i]] & matters[i];
            origin = MAX(origin, warp->origins[places[i]]);
        }
    /* Unknown data is common, and is never known in part. */
    const bool is_exact = keeps_bits_apart(operation) && origin != ORIGIN_UNKNOWN;
    guint64 bits = is_exact ? 0 : G_MAXUINT64;
    FOR_EACH_LANE (lane, is_exact ? unset : 0) {
        const guint64 in_lane = unset_bits_in_lane(warp, instruction, lane);
        unset &= ~((LaneMask)!in_lane << lane);
        bits |= in_lane;
    }
    warp_mark_bits(warp, instruction->result, lanes, unset, bits, origin);
}
