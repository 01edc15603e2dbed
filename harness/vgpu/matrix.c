#include "vgpu/matrix.h"

#include "vgpu/report.h"

enum {
    SUMS_PER_LANE = 8,
    BLOCK_SIDE = 8,
    MAX_SIDE = 32,
    MAX_DEPTH = 16,
    TF32_DROPPED_BITS = 13,
    WORK_OF_PRODUCT = 400,
};

/* The rows of A, or the columns of B. */
typedef struct {
    double values[MAX_SIDE][MAX_DEPTH];
    guint16 origins[MAX_SIDE]; /* Zero where all are set. */
} Factor;

bool matrix_translate(BuiltinCall *call)
{
    Emitter *emitter = call->emitter;
    const Value *matrices = call->arguments;
    guint64 shape = 0, kind = 0;
    if (call->count != 5 || !emit_is_constant(emitter, matrices[3].parts[0], &shape) ||
        !emit_is_constant(emitter, matrices[4].parts[0], &kind))
        return false;
    const guint8 rows = shape >> 8, depth = shape;
    if ((rows != 8 && rows != 16 && rows != MAX_SIDE) || (depth != 8 && depth != MAX_DEPTH))
        return false;
    const guint8 columns = SUMS_PER_LANE * WARP_LANES / rows;
    if (matrices[0].count * WARP_LANES != rows * depth ||
        matrices[1].count * WARP_LANES != columns * depth || matrices[2].count != SUMS_PER_LANE ||
        call->result.count != SUMS_PER_LANE)
        return false;
    const Instruction product = {
        .opcode = DO_TOGETHER,
        .operation = TOGETHER_MULTIPLY,
        .scope = SCOPE_WARP,
        .count = SUMS_PER_LANE,
        .result = emit_registers(emitter, SUMS_PER_LANE),
        .a = matrices[0].parts[0],
        .b = matrices[1].parts[0],
        .c = matrices[2].parts[0],
        .list = emitter->kernel->lists->len,
        .product = {rows, columns, depth, kind >> 8, {kind & 1, kind & 2}},
    };
    for (int i = 0; i < 3; i++)
        emit_list(emitter, matrices[i].parts, matrices[i].count);
    for (guint i = 0; product.result && i < SUMS_PER_LANE; i++)
        call->result.parts[i] = product.result + i;
    emit(emitter, product);
    return true;
}

static double element_value(MatrixElement element, guint32 bits)
{
    switch (element) {
    case MATRIX_HALF:
        return scalar_to_real(SCALAR_REAL(16), (guint16)bits);
    case MATRIX_BFLOAT:
        return scalar_to_real(SCALAR_REAL(32), bits << 16);
    case MATRIX_TF32:
        return scalar_to_real(SCALAR_REAL(32), bits >> TF32_DROPPED_BITS << TF32_DROPPED_BITS);
    case MATRIX_CHAR:
        return (gint8)bits;
    default:
        return (guint8)bits;
    }
}

typedef struct {
    const Warp *warp;
    const MatrixProduct *product;
    const Register *next; /* In the instruction's list. */
    LaneMask lanes;
    guint16 absent_origin;
} Reader;

static void read_factor(Reader *reader, guint side, bool has_lines_along_depth, Factor *factor)
{
    const Warp *warp = reader->warp;
    const guint depth = reader->product->depth, count = side * depth / WARP_LANES;
    const guint lines = has_lines_along_depth ? side : depth;
    for (guint i = 0; i < count; i++) {
        const Register place = *reader->next++;
        for (guint lane = 0; lane < WARP_LANES; lane++) {
            const guint line = lane % lines, within = lane / lines * count + i;
            const guint across = has_lines_along_depth ? line : within;
            factor->values[across][has_lines_along_depth ? within : line] =
                element_value(reader->product->element, warp->registers[place].u32[lane]);
            const guint16 origin = !(reader->lanes >> lane & 1)     ? reader->absent_origin
                                   : warp->unset[place] >> lane & 1 ? warp->origins[place]
                                                                    : 0;
            factor->origins[across] = MAX(factor->origins[across], origin);
        }
    }
}

static guint32 add_product(MatrixElement element, guint32 sum, double product)
{
    if (element >= MATRIX_CHAR)
        return sum + (gint32)product;
    return scalar_from_real(SCALAR_REAL(32), scalar_to_real(SCALAR_REAL(32), sum) + product);
}

void matrix_multiply(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const MatrixProduct *product = &instruction->product;
    Reader reader = {warp, product, kernel_list(machine->launch.kernel, instruction), lanes, 0};
    if (~lanes)
        reader.absent_origin = report_origin(
            &(Use){machine, warp, instruction, .item = warp->first_item + __builtin_ctz(lanes)});
    Factor a = {0}, b = {0};
    read_factor(&reader, product->rows, product->is_row_major[0], &a);
    read_factor(&reader, product->columns, !product->is_row_major[1], &b);
    const guint blocks_down = product->rows / BLOCK_SIDE;
    for (guint i = 0; i < SUMS_PER_LANE; i++) {
        const Register c = reader.next[i], result = instruction->result + i;
        FOR_EACH_LANE (lane, lanes) {
            const guint row = i / 2 % blocks_down * BLOCK_SIDE + lane / 4;
            const guint column = i / 2 / blocks_down * BLOCK_SIDE + lane % 4 * 2 + i % 2;
            double sum = 0;
            for (guint k = 0; k < product->depth; k++)
                sum += a.values[row][k] * b.values[column][k];
            warp->registers[result].u32[lane] =
                add_product(product->element, warp->registers[c].u32[lane], sum);
            const guint16 own = warp->unset[c] >> lane & 1 ? warp->origins[c] : 0;
            const guint16 origin = MAX(own, MAX(a.origins[row], b.origins[column]));
            warp_mark(warp, result, 1U << lane, origin ? ~0U : 0, origin);
        }
    }
    machine->work += WORK_OF_PRODUCT;
}
