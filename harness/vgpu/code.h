/* code.h: a kernel as the virtual GPU runs it. Helpers are inlined and vectors are taken apart, so
 * each register holds one scalar for each lane of a warp. */
#pragma once

#include "job/clgrade_plan.h"
#include "vgpu/lanes.h"
#include "vgpu/scalar.h"

enum {
    CODE_MAX_INSTRUCTIONS = 60000,
    CODE_MAX_REGISTERS = 32768,
    CODE_MAX_VARIABLES = 30000,
    CODE_MAX_COMPONENTS = 64, /* Of one value. */
};

/* Register 0 always holds zero. */
typedef guint16 Register;

/* Numbered as in SPIR. */
typedef enum {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC,
} Space;

/* A pointer holds its object's number above a 48-bit offset, which starts in the middle of its
 * range. So however far an index strays, the pointer still says which array it came from. */
enum {
    POINTER_OFFSET_BITS = 48,
    FIRST_BUFFER_OBJECT = 1,
    FIRST_ARGUMENT_OBJECT = FIRST_BUFFER_OBJECT + CLG_MAX_BUFFERS, /* For __local parameters. */
    FIRST_VARIABLE_OBJECT = FIRST_ARGUMENT_OBJECT + CLG_MAX_ARGUMENTS,
};

static inline guint64 pointer_to_object(guint64 object)
{
    return (2 * object + 1) << (POINTER_OFFSET_BITS - 1);
}

/* In the comments, r is the result and a, b and c are the operands. */
typedef enum {
    DO_COMPUTE,     /* r = operation(a, b, c) */
    DO_CALL,        /* r = function(a, b, c), lane by lane */
    DO_UNSET,       /* r is the variable `text`, declared without a value */
    DO_QUERY,       /* r = the work-item's `query` in dimension a */
    DO_LOAD,        /* r and the registers after it = `count` components at a */
    DO_STORE,       /* The registers in `list` go to a */
    DO_ATOMIC,      /* r = the value at a, which becomes function(r, b, c) */
    DO_COPY,        /* `bytes` go from b to a */
    DO_FILL,        /* `bytes` at a become b */
    DO_FORGET,      /* `bytes` of a private array at a are declared without a value */
    DO_FENCE,       /* With the flags in a */
    DO_PRINT,       /* printf with the format a and the registers in `list` */
    DO_TOGETHER,    /* `collective`, once all of `scope` has arrived */
    DO_BRANCH,      /* Along edges[0] where a is not zero, and edges[1] elsewhere */
    DO_JUMP,        /* Along edges[0] */
    DO_RETURN,      /* The work-item ends */
    DO_UNSUPPORTED, /* `text` names what the virtual GPU lacks */
} Opcode;

typedef enum {
    QUERY_GLOBAL_ID,
    QUERY_LOCAL_ID,
    QUERY_GLOBAL_OFFSET,
    QUERY_GROUP_ID,
    QUERY_GLOBAL_SIZE,
    QUERY_LOCAL_SIZE,
    QUERY_GROUP_COUNT,
    QUERY_DIMENSIONS,
    QUERY_INDEX_IN_GROUP,
    QUERY_GROUP_ITEMS,
    QUERY_SPACE, /* Of the object whose number is given in place of a dimension. */
} Query;

typedef enum {
    SCOPE_GROUP,
    SCOPE_WARP,
    SCOPE_ACTIVE, /* Whichever lanes of the warp are here. */
    SCOPE_MASK,   /* The lanes that the mask in c names, unless they have ended. */
} Scope;

typedef enum {
    TOGETHER_BARRIER,        /* With the flags in a */
    TOGETHER_REDUCE,         /* Of a, by `function`, starting from b */
    TOGETHER_INCLUSIVE_SCAN, /* Likewise */
    TOGETHER_EXCLUSIVE_SCAN, /* Likewise */
    TOGETHER_SHUFFLE,        /* r = a of the member with index b */
    TOGETHER_ASYNC_COPY,     /* r = the event of copying from b to a; `list` is an AsyncOperand */
    TOGETHER_WAIT,           /* For the b events at a */
    TOGETHER_MULTIPLY,       /* `count` registers from r = the `product` in `list`: see matrix.h */
} Collective;

typedef enum {
    ASYNC_COUNT,
    ASYNC_TO_STRIDE, /* In bytes. */
    ASYNC_FROM_STRIDE,
    ASYNC_EVENT,
} AsyncOperand;

/* Numbered as in cuda_headers/wmma.cuh. */
typedef enum {
    MATRIX_HALF,
    MATRIX_BFLOAT,
    MATRIX_TF32,
    MATRIX_CHAR,
    MATRIX_UCHAR,
} MatrixElement;

/* A x B + C, where A is rows x depth and B is depth x columns. */
typedef struct {
    guint8 rows, columns, depth;
    guint8 element; /* A MatrixElement. C has floats, or integers where this is one. */
    bool is_row_major[2];
} MatrixProduct;

enum {
    FENCE_LOCAL = 1,
    FENCE_GLOBAL = 2,
};

/* base + offset + indices[0] * scales[0] + indices[1] * scales[1], where the base is the same in
 * every lane and the indices have 32 bits. */
typedef struct {
    Register base, indices[2]; /* The base is zero for any other address. */
    guint16 scales[2];
    guint16 reach; /* What is put off for it lies within this many instructions before. */
    guint offset;
} SimpleAddress;

typedef struct {
    guint8 opcode;
    guint8 operation;   /* A LaneOperation, Query or Collective. */
    guint8 scope;       /* Of DO_TOGETHER. */
    guint8 size, count; /* An access has count components of size bytes. */
    guint8 alignment;
    guint8 parameter; /* From 1: the one that the pointer comes from, where that is plain. */
    bool is_wide;     /* The result is. */
    bool is_volatile : 1;
    bool is_poll : 1; /* A plain load that is meant to see what others write meanwhile. */
    bool is_used : 1; /* An atomic's result is. */
    bool is_exchange : 1;
    bool compares : 1; /* It is a compare-and-swap. */
    bool is_in_loop : 1;
    bool leaves_loop : 1;
    /* These three and the address are set by shortcuts_find. */
    bool fills_all_lanes : 1; /* Lanes that are elsewhere lose nothing if it writes theirs too. */
    bool is_put_off : 1;      /* Only simple addresses use it, so it is run only if one fails. */
    bool moves_words : 1;     /* See words.h. */
    Register result, a, b, c;
    guint32 line;
    guint32 call_line;   /* In the kernel's own body, for code from a helper; otherwise zero. */
    guint32 list;        /* Where its further registers start in the kernel's lists. */
    const char *builtin; /* The function that it is part of, or NULL. */
    union {
        LaneFunction *compute;
        ScalarFunction function;
        guint64 bytes;
        const char *text;
        guint32 edges[2];
        MatrixProduct product;
    };
    SimpleAddress address;
} Instruction;

/* Whether lanes may go elsewhere after it, or let others go first. */
static inline bool instruction_ends_run(const Instruction *instruction)
{
    return instruction->opcode >= DO_TOGETHER || instruction->is_poll || instruction->is_used;
}

typedef struct {
    Register to, from;
    bool is_wide;
} Move;

typedef struct {
    guint32 source, target; /* Instructions. */
    guint32 first_move, move_count;
} Edge;

/* Its instructions are those from first up to end. */
typedef struct {
    guint32 first, end;
    bool has_barrier;
} Loop;

typedef struct {
    Register place;
    bool is_wide;
    guint64 value;
} Constant;

/* An array or variable that lives in memory. */
typedef struct {
    char *name;
    Space space;
    guint64 bytes;
    guint64 element_bytes, row_length; /* row_length is zero unless it has several dimensions. */
    char *initial;                     /* NULL for local and private memory. */
    bool is_lone;                      /* Not an array. */
} Variable;

typedef struct {
    char *name, *type;
    Space space;
    bool is_const, is_restricted, is_pointer;
    bool is_compound;    /* A vector, or a struct, which is passed as its 32-bit words. */
    Scalar scalar;       /* Of each part. */
    guint parts;         /* Each has a register, from place on. */
    guint value_bytes;   /* Zero for a pointer, and for a value that no argument can hold. */
    guint element_bytes; /* Of a pointer. */
    Register place;
} Parameter;

typedef struct Program Program;

typedef struct {
    char *name;
    const Program *program;
    guint line;
    guint64 required_group[3]; /* Zeros when it has none. */
    GArray *parameters;        /* Parameter */
    GArray *code;              /* Instruction, in an order that puts each loop before its exits. */
    GArray *lists;             /* Register */
    GArray *edges, *moves, *loops, *constants;
    GArray *objects; /* guint: the variables that it uses, by their number as objects. */
    guint register_count;
    guint32 unwritten_parameters; /* A bit for each that nothing is written through. */
} Kernel;

struct Program {
    void *module; /* LLVM's, which it was made from. */
    bool is_cuda;
    GPtrArray *kernels;
    GArray *variables;                    /* Variable, from FIRST_VARIABLE_OBJECT on. */
    guint smallest_access[SPACE_GENERIC]; /* In bytes, and at most 4. */
};

static inline const Instruction *kernel_code(const Kernel *kernel)
{
    return (const Instruction *)kernel->code->data;
}

static inline const Register *kernel_list(const Kernel *kernel, const Instruction *instruction)
{
    return &g_array_index(kernel->lists, Register, instruction->list);
}
