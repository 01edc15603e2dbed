#include "vgpu/expression.h"

#include <string.h>

static const Scalar wide = SCALAR_UNSIGNED(64), narrow = SCALAR_UNSIGNED(32);

static Ref operand_type(Ref instruction, guint index)
{
    return llvm.TypeOf(llvm.GetOperand(instruction, index));
}

static Value element_address(Translator *translator, Ref expression)
{
    Emitter *emitter = &translator->emitter;
    Register pointer = value_operand(translator, expression, 0).parts[0];
    Ref type = llvm.GetGEPSourceElementType(expression);
    for (int i = 1; i < llvm.GetNumOperands(expression); i++) {
        Register index = value_operand(translator, expression, i).parts[0];
        guint64 bytes = 1;
        if (i > 1 && llvm.GetTypeKind(type) == IR_STRUCT_TYPE) {
            const guint member = llvm.ConstIntGetZExtValue(llvm.GetOperand(expression, i));
            index = emit_constant(emitter, wide,
                                  llvm.OffsetOfElement(translator->layout, type, member));
            type = llvm.StructGetTypeAtIndex(type, member);
        } else {
            type = i > 1 ? llvm.GetElementType(type) : type;
            bytes = llvm.ABISizeOfType(translator->layout, type);
            index =
                emit_cast(emitter, SCALAR_SIGNED(type_part(operand_type(expression, i), 0).bits),
                          wide, index);
        }
        pointer = emit_offset(emitter, pointer, index, bytes);
    }
    return value_single(pointer);
}

/* The same bits in parts of another width. */
static Value regroup(Emitter *emitter, const Value *from, guint from_bits, guint count, guint bits)
{
    const Scalar source = SCALAR_UNSIGNED(from_bits), target = SCALAR_UNSIGNED(bits);
    Value to = {.count = count};
    for (guint i = 0; bits <= from_bits && i < count; i++) {
        Register part = from->parts[i * bits / from_bits];
        const Register shift = emit_constant(emitter, source, i * bits % from_bits);
        part = shift ? emit_operation(emitter, OP_LSHR, source, part, shift, 0) : part;
        to.parts[i] = emit_cast(emitter, source, target, part);
    }
    for (guint i = 0; bits > from_bits && i < from->count; i++) {
        Register *part = &to.parts[i * from_bits / bits];
        *part = emit_operation(emitter, OP_ADD_SHIFTED, target, *part,
                               emit_cast(emitter, source, target, from->parts[i]),
                               emit_constant(emitter, target, i * from_bits % bits));
    }
    return to;
}

static Register is_index(Emitter *emitter, Register index, guint value)
{
    return emit_operation(emitter, OP_EQ, narrow, index, emit_constant(emitter, narrow, value), 0);
}

Register expression_pick(Emitter *emitter, const Value *vector, Scalar type, Register index)
{
    guint64 known = 0;
    if (emit_is_constant(emitter, index, &known))
        return known < vector->count ? vector->parts[known] : 0;
    Register picked = vector->parts[0];
    for (guint i = 1; i < vector->count; i++)
        picked = emit_operation(emitter, OP_SELECT, type, vector->parts[i], picked,
                                is_index(emitter, index, i));
    return picked;
}

static Register index_operand(Translator *translator, Ref expression, guint position)
{
    return emit_cast(&translator->emitter, type_part(operand_type(expression, position), 0), narrow,
                     value_operand(translator, expression, position).parts[0]);
}

static Value insert_element(Translator *translator, Ref expression, Scalar type)
{
    Emitter *emitter = &translator->emitter;
    Value vector = value_operand(translator, expression, 0);
    const Register element = value_operand(translator, expression, 1).parts[0];
    const Register index = index_operand(translator, expression, 2);
    for (guint i = 0; i < vector.count; i++) {
        const Register is_here = is_index(emitter, index, i);
        guint64 known = 0;
        if (!emit_is_constant(emitter, is_here, &known))
            vector.parts[i] =
                emit_operation(emitter, OP_SELECT, type, element, vector.parts[i], is_here);
        else if (known)
            vector.parts[i] = element;
    }
    return vector;
}

static Value shuffle_vector(Translator *translator, Ref expression, guint count)
{
    const Value halves[] = {value_operand(translator, expression, 0),
                            value_operand(translator, expression, 1)};
    Value shuffled = {.count = count};
    for (guint i = 0; i < count; i++) {
        const int from = llvm.GetMaskValue(expression, i);
        if (from >= 0)
            shuffled.parts[i] = halves[from / halves->count].parts[from % halves->count];
    }
    return shuffled;
}

static Value access_member(Translator *translator, Ref expression, guint count)
{
    Value whole = value_operand(translator, expression, 0);
    Ref type = operand_type(expression, 0);
    guint first = 0;
    for (guint i = 0, before = 0; i < llvm.GetNumIndices(expression); i++, first += before)
        type = type_member(type, llvm.GetIndices(expression)[i], &before);
    if (llvm_opcode(expression) == IR_EXTRACTVALUE) {
        memmove(whole.parts, whole.parts + first, count * sizeof(Register));
        whole.count = count;
    } else {
        const Value member = value_operand(translator, expression, 1);
        memcpy(whole.parts + first, member.parts, member.count * sizeof(Register));
    }
    return whole;
}

static Register cast(Emitter *emitter, int opcode, Scalar from, Scalar to, Register value)
{
    from.is_signed = opcode == IR_SEXT || opcode == IR_SITOFP;
    to.is_signed = opcode == IR_FPTOSI;
    return emit_cast(emitter, from, to, value);
}

/* One part of the result, from the same part of each operand. */
static Register translate_part(Translator *translator, Ref expression, guint index)
{
    static const LaneOperation binary[] = {
        [IR_ADD] = OP_ADD,   [IR_FADD] = OP_FADD, [IR_SUB] = OP_SUB,   [IR_FSUB] = OP_FSUB,
        [IR_MUL] = OP_MUL,   [IR_FMUL] = OP_FMUL, [IR_UDIV] = OP_UDIV, [IR_SDIV] = OP_SDIV,
        [IR_FDIV] = OP_FDIV, [IR_UREM] = OP_UREM, [IR_SREM] = OP_SREM, [IR_SHL] = OP_SHL,
        [IR_LSHR] = OP_LSHR, [IR_ASHR] = OP_ASHR, [IR_AND] = OP_AND,   [IR_OR] = OP_OR,
        [IR_XOR] = OP_XOR,
    };
    Emitter *emitter = &translator->emitter;
    const int opcode = llvm_opcode(expression);
    Register operands[3] = {0};
    for (int i = 0; i < MIN(llvm.GetNumOperands(expression), 3); i++) {
        const Value operand = value_operand(translator, expression, i);
        operands[i] = value_part(&operand, index);
    }
    const Register a = operands[0], b = operands[1];
    const Scalar from = type_part(operand_type(expression, 0), 0);
    const Scalar to = type_part(llvm.TypeOf(expression), index);
    switch (opcode) {
    case IR_FREM:
        return emit_call(emitter, scalar_function("fmod", to), a, b, 0);
    case IR_FNEG:
        return emit_operation(emitter, OP_XOR, to, a,
                              emit_constant(emitter, to, 1ULL << (to.bits - 1)), 0);
    case IR_ICMP:
        return emit_comparison(emitter, llvm.GetICmpPredicate(expression), from, a, b);
    case IR_FCMP:
        return emit_comparison(emitter, llvm.GetFCmpPredicate(expression), from, a, b);
    case IR_SELECT:
        return emit_operation(emitter, OP_SELECT, to, b, operands[2], a);
    case IR_ADDRSPACECAST:
    case IR_FREEZE:
        return a;
    default:
        break;
    }
    if (opcode >= IR_ADD && opcode <= IR_XOR)
        return emit_operation(emitter, binary[opcode], to, a, b, 0);
    if (opcode >= IR_TRUNC && opcode <= IR_INTTOPTR)
        return cast(emitter, opcode, from, to, a);
    emit_unsupported(emitter, "a compiler extension");
    return 0;
}

Value expression_translate(Translator *translator, Ref expression)
{
    Ref type = llvm.TypeOf(expression);
    Value result = {.count = MIN(type_count(type), CODE_MAX_COMPONENTS)};
    switch (llvm_opcode(expression)) {
    case IR_GEP:
        return element_address(translator, expression);
    case IR_BITCAST: {
        const Value from = value_operand(translator, expression, 0);
        return regroup(&translator->emitter, &from, type_part(operand_type(expression, 0), 0).bits,
                       result.count, type_part(type, 0).bits);
    }
    case IR_EXTRACTELEMENT: {
        const Value vector = value_operand(translator, expression, 0);
        return value_single(expression_pick(&translator->emitter, &vector, type_part(type, 0),
                                            index_operand(translator, expression, 1)));
    }
    case IR_INSERTELEMENT:
        return insert_element(translator, expression, type_part(type, 0));
    case IR_SHUFFLEVECTOR:
        return shuffle_vector(translator, expression, result.count);
    case IR_EXTRACTVALUE:
    case IR_INSERTVALUE:
        return access_member(translator, expression, result.count);
    default:
        for (guint i = 0; i < result.count; i++)
            result.parts[i] = translate_part(translator, expression, i);
        return result;
    }
}
