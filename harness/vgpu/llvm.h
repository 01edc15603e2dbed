/* llvm.h: the machine's clang, and the C interface of its LLVM. That interface is stable, so
 * declaring it here spares the build 290 MB of headers and lets one binary use any version. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LlvmObject *Ref;

#define LLVM_FUNCTIONS(X)                                                                          \
    X(Ref, ContextCreate, (void))                                                                  \
    X(int, CreateMemoryBufferWithContentsOfFile, (const char *, Ref *, char **))                   \
    X(int, ParseBitcodeInContext2, (Ref, Ref, Ref *))                                              \
    X(void, ParseCommandLineOptions, (int, const char *const *, const char *))                     \
    X(Ref, CreateMemoryBufferWithMemoryRangeCopy, (const char *, size_t, const char *))            \
    X(int, GetBitcodeModuleInContext2, (Ref, Ref, Ref *))                                          \
    X(Ref, ModuleCreateWithNameInContext, (const char *, Ref))                                     \
    X(int, LinkModules2, (Ref, Ref))                                                               \
    X(int, WriteBitcodeToFile, (Ref, const char *))                                                \
    X(char *, PrintModuleToString, (Ref))                                                          \
    X(int, GetLinkage, (Ref))                                                                      \
    X(Ref, CloneModule, (Ref))                                                                     \
    X(Ref, GetModuleContext, (Ref))                                                                \
    X(Ref, GetModuleDataLayout, (Ref))                                                             \
    X(Ref, CreatePassBuilderOptions, (void))                                                       \
    X(Ref, RunPasses, (Ref, const char *, Ref, Ref))                                               \
    X(char *, GetErrorMessage, (Ref))                                                              \
    X(Ref, GetFirstFunction, (Ref))                                                                \
    X(Ref, GetNamedFunction, (Ref, const char *))                                                  \
    X(Ref, GetNextFunction, (Ref))                                                                 \
    X(Ref, GetFirstGlobal, (Ref))                                                                  \
    X(Ref, GetNextGlobal, (Ref))                                                                   \
    X(void, SetGlobalConstant, (Ref, int))                                                         \
    X(Ref, GetFirstBasicBlock, (Ref))                                                              \
    X(Ref, GetNextBasicBlock, (Ref))                                                               \
    X(Ref, GetFirstInstruction, (Ref))                                                             \
    X(Ref, GetNextInstruction, (Ref))                                                              \
    X(Ref, GetBasicBlockTerminator, (Ref))                                                         \
    X(Ref, GetInstructionParent, (Ref))                                                            \
    X(unsigned, GetNumSuccessors, (Ref))                                                           \
    X(Ref, GetSuccessor, (Ref, unsigned))                                                          \
    X(int, IsDeclaration, (Ref))                                                                   \
    X(unsigned, GetFunctionCallConv, (Ref))                                                        \
    X(void, SetLinkage, (Ref, int))                                                                \
    X(unsigned, CountParams, (Ref))                                                                \
    X(Ref, GetParam, (Ref, unsigned))                                                              \
    X(unsigned, GetEnumAttributeKindForName, (const char *, size_t))                               \
    X(Ref, CreateEnumAttribute, (Ref, unsigned, guint64))                                          \
    X(void, AddAttributeAtIndex, (Ref, unsigned, Ref))                                             \
    X(void, RemoveEnumAttributeAtIndex, (Ref, unsigned, unsigned))                                 \
    X(Ref, GetEnumAttributeAtIndex, (Ref, unsigned, unsigned))                                     \
    X(const char *, GetValueName2, (Ref, size_t *))                                                \
    X(void, SetValueName2, (Ref, const char *, size_t))                                            \
    X(int, GetValueKind, (Ref))                                                                    \
    X(int, GetInstructionOpcode, (Ref))                                                            \
    X(int, GetConstOpcode, (Ref))                                                                  \
    X(int, GetNumOperands, (Ref))                                                                  \
    X(Ref, GetOperand, (Ref, unsigned))                                                            \
    X(void, SetOperand, (Ref, unsigned, Ref))                                                      \
    X(Ref, GetFirstUse, (Ref))                                                                     \
    X(Ref, GetNextUse, (Ref))                                                                      \
    X(Ref, GetUser, (Ref))                                                                         \
    X(Ref, GetCalledValue, (Ref))                                                                  \
    X(unsigned, GetNumArgOperands, (Ref))                                                          \
    X(unsigned, CountIncoming, (Ref))                                                              \
    X(Ref, GetIncomingValue, (Ref, unsigned))                                                      \
    X(Ref, GetIncomingBlock, (Ref, unsigned))                                                      \
    X(unsigned, CountBasicBlocks, (Ref))                                                           \
    X(int, GetICmpPredicate, (Ref))                                                                \
    X(int, GetFCmpPredicate, (Ref))                                                                \
    X(int, GetMaskValue, (Ref, unsigned))                                                          \
    X(unsigned, GetNumIndices, (Ref))                                                              \
    X(const unsigned *, GetIndices, (Ref))                                                         \
    X(unsigned, GetAlignment, (Ref))                                                               \
    X(void, SetAlignment, (Ref, unsigned))                                                         \
    X(int, GetVolatile, (Ref))                                                                     \
    X(Ref, GetAllocatedType, (Ref))                                                                \
    X(Ref, GetGEPSourceElementType, (Ref))                                                         \
    X(Ref, GlobalGetValueType, (Ref))                                                              \
    X(Ref, GetInitializer, (Ref))                                                                  \
    X(Ref, GetAggregateElement, (Ref, unsigned))                                                   \
    X(unsigned long long, ConstIntGetZExtValue, (Ref))                                             \
    X(double, ConstRealGetDouble, (Ref, int *))                                                    \
    X(char *, PrintValueToString, (Ref))                                                           \
    X(Ref, TypeOf, (Ref))                                                                          \
    X(int, GetTypeKind, (Ref))                                                                     \
    X(unsigned, GetIntTypeWidth, (Ref))                                                            \
    X(Ref, GetElementType, (Ref))                                                                  \
    X(unsigned, GetVectorSize, (Ref))                                                              \
    X(unsigned, GetArrayLength, (Ref))                                                             \
    X(unsigned, CountStructElementTypes, (Ref))                                                    \
    X(Ref, StructGetTypeAtIndex, (Ref, unsigned))                                                  \
    X(unsigned, GetPointerAddressSpace, (Ref))                                                     \
    X(unsigned long long, ABISizeOfType, (Ref, Ref))                                               \
    X(unsigned long long, OffsetOfElement, (Ref, Ref, unsigned))                                   \
    X(unsigned, GetMDKindIDInContext, (Ref, const char *, unsigned))                               \
    X(Ref, GetMetadata, (Ref, unsigned))                                                           \
    X(Ref, GlobalCopyAllMetadata, (Ref, size_t *))                                                 \
    X(unsigned, ValueMetadataEntriesGetKind, (Ref, unsigned))                                      \
    X(Ref, ValueMetadataEntriesGetMetadata, (Ref, unsigned))                                       \
    X(Ref, MetadataAsValue, (Ref, Ref))                                                            \
    X(const char *, GetMDString, (Ref, unsigned *))                                                \
    X(unsigned, GetDebugLocLine, (Ref))                                                            \
    X(Ref, InstructionGetDebugLoc, (Ref))                                                          \
    X(void, InstructionSetDebugLoc, (Ref, Ref))                                                    \
    X(Ref, DILocationGetInlinedAt, (Ref))                                                          \
    X(unsigned, DILocationGetLine, (Ref))                                                          \
    X(Ref, CreateBuilderInContext, (Ref))                                                          \
    X(void, PositionBuilderBefore, (Ref, Ref))                                                     \
    X(Ref, BuildStore, (Ref, Ref, Ref))                                                            \
    X(Ref, BuildFreeze, (Ref, Ref, const char *))                                                  \
    X(Ref, BuildLoad2, (Ref, Ref, Ref, const char *))                                              \
    X(void, InstructionEraseFromParent, (Ref))                                                     \
    X(Ref, Int32TypeInContext, (Ref))                                                              \
    X(Ref, VectorType, (Ref, unsigned))                                                            \
    X(const char *, GetSection, (Ref))                                                             \
    X(void, SetFunctionCallConv, (Ref, unsigned))                                                  \
    X(Ref, GetCallSiteEnumAttribute, (Ref, unsigned, unsigned))                                    \
    X(guint64, GetEnumAttributeValue, (Ref))                                                       \
    X(Ref, MDStringInContext2, (Ref, const char *, size_t))                                        \
    X(Ref, MDNodeInContext2, (Ref, Ref *, size_t))                                                 \
    X(void, GlobalSetMetadata, (Ref, unsigned, Ref))                                               \
    X(Ref, GetTypeAttributeValue, (Ref))                                                           \
    X(Ref, GetUndef, (Ref))

#define LLVM_DECLARE(type, name, parameters)                                                       \
    type(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    LLVM_FUNCTIONS(LLVM_DECLARE)
    Ref (*GetSwitchCaseValue)(Ref, unsigned); /* NULL before LLVM 22, where cases are operands. */
    char *(*demangle)(const char *, char *, size_t *, int *); /* From its C++ library. */
    char *clang;                                              /* The program. */
    char *folder;                                             /* Of its libraries. */
    char *headers;                                            /* The folder of its own headers. */
    bool is_pocls;                                            /* It was loaded already. */
    int version;
} Llvm;

/* Filled by llvm_load. */
extern Llvm llvm;

/* Prefers the LLVM that POCL has loaded into this process, and otherwise takes the newest. */
bool llvm_load(GError **error);

/* Fills only the functions, from the LLVM that POCL has loaded. */
bool llvm_load_pocls(void);

const char *llvm_name(Ref value);

unsigned llvm_attribute(const char *name);

/* Of an instruction or a constant expression; otherwise zero. */
int llvm_opcode(Ref value);

/* Numbered as before LLVM 23. */
int llvm_value_kind(Ref value);

/* Whether clang made this instruction to fill a variable that the source leaves unset. */
bool llvm_marks_unset(Ref context, Ref instruction);

/* A function's metadata of that kind, whose entries are operands; NULL if it has none. */
Ref llvm_function_metadata(Ref context, Ref function, const char *kind);

#define FOR_LLVM_FUNCTIONS(function, module)                                                       \
    for (Ref function = llvm.GetFirstFunction(module); (function);                                 \
         (function) = llvm.GetNextFunction(function))
#define FOR_LLVM_BLOCKS(block, function)                                                           \
    for (Ref block = llvm.GetFirstBasicBlock(function); (block);                                   \
         (block) = llvm.GetNextBasicBlock(block))
#define FOR_LLVM_INSTRUCTIONS(instruction, block)                                                  \
    for (Ref instruction = llvm.GetFirstInstruction(block); (instruction);                         \
         (instruction) = llvm.GetNextInstruction(instruction))

/* The values of LLVM's enumerations, from llvm-c/Core.h. */
// clang-format off
enum {
    IR_RET = 1, IR_BR, IR_SWITCH, IR_UNREACHABLE = 7, IR_ADD, IR_FADD, IR_SUB, IR_FSUB, IR_MUL,
    IR_FMUL, IR_UDIV, IR_SDIV, IR_FDIV, IR_UREM, IR_SREM, IR_FREM, IR_SHL, IR_LSHR, IR_ASHR, IR_AND,
    IR_OR, IR_XOR, IR_ALLOCA, IR_LOAD, IR_STORE, IR_GEP, IR_TRUNC, IR_ZEXT, IR_SEXT, IR_FPTOUI,
    IR_FPTOSI, IR_UITOFP, IR_SITOFP, IR_FPTRUNC, IR_FPEXT, IR_PTRTOINT, IR_INTTOPTR, IR_BITCAST,
    IR_ICMP, IR_FCMP, IR_PHI, IR_CALL, IR_SELECT, IR_EXTRACTELEMENT = 50, IR_INSERTELEMENT,
    IR_SHUFFLEVECTOR, IR_EXTRACTVALUE, IR_INSERTVALUE, IR_FENCE, IR_ADDRSPACECAST = 60,
    IR_FNEG = 66, IR_FREEZE = 68,
    IR_PLAIN_BR = 70, IR_CONDITIONAL_BR, /* From LLVM 23 on; llvm_opcode gives IR_BR for both. */
};
enum {
    IR_VOID_TYPE, IR_HALF_TYPE, IR_FLOAT_TYPE, IR_DOUBLE_TYPE, IR_INTEGER_TYPE = 8,
    IR_STRUCT_TYPE = 10, IR_ARRAY_TYPE, IR_POINTER_TYPE, IR_VECTOR_TYPE,
};
enum {
    IR_ARGUMENT, IR_FUNCTION = 5, IR_GLOBAL_VARIABLE = 8, IR_CONSTANT_EXPRESSION = 10,
    IR_UNDEF = 14, IR_ALL_ZERO, IR_CONSTANT_INTEGER = 18, IR_CONSTANT_REAL, IR_NULL_POINTER,
    IR_INLINE_ASSEMBLY = 23, IR_INSTRUCTION, IR_POISON,
};
enum { IR_EQ = 32, IR_NE, IR_UGT, IR_UGE, IR_ULT, IR_ULE, IR_SGT, IR_SGE, IR_SLT, IR_SLE };
enum { IR_OEQ = 1, IR_OGT, IR_OGE, IR_OLT, IR_OLE, IR_ONE, IR_ORD, IR_UNO, IR_UNE = 14, IR_TRUE };
enum { IR_EXTERNAL_LINKAGE, IR_LINK_ONCE_ODR_LINKAGE = 3, IR_INTERNAL_LINKAGE = 8 };
enum { IR_SPIR_KERNEL = 76, IR_OF_FUNCTION = -1 };
// clang-format on
