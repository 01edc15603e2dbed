/* lanes.h: one register of a warp, and the operations that work on all its lanes at once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "task/warp_model.h"

typedef guint32 LaneMask;

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (LaneMask lanes_left = (mask), lane;                                                       \
         lanes_left && ((lane) = __builtin_ctz(lanes_left), true); lanes_left &= lanes_left - 1)

#define FOUR_BITS(from) 1U << (from), 2U << (from), 4U << (from), 8U << (from)
#define LANE_BITS                                                                                  \
    FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),         \
        FOUR_BITS(24), FOUR_BITS(28)
/* A loop that takes its bits from this table can be vectorised. */
static const LaneMask lane_bits[WARP_LANES] = {LANE_BITS};

/* Pointers and 64-bit values are "wide". Narrower ones take 32 bits, with zeros above their own. */
typedef union {
    guint32 u32[WARP_LANES];
    gint32 s32[WARP_LANES];
    float f32[WARP_LANES];
    guint64 u64[WARP_LANES];
    gint64 s64[WARP_LANES];
    double f64[WARP_LANES];
} __attribute__((aligned(64))) Lanes;

/* Has the compiler write a function for AVX2 and AVX-512 as well, and choose when the program
 * starts. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define FOR_ANY_PROCESSOR                                                                          \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_ANY_PROCESSOR
#endif

/* X(name, result's view, operands' view, the result from a, b and c). Each is defined for both
 * widths; the view `test` is a 32-bit result at either. Dividing by zero gives all ones. */
#define LANE_OPERATIONS(X)                                                                         \
    X(MOVE, u, u, a)                                                                               \
    X(ADD, u, u, a + b)                                                                            \
    X(SUB, u, u, a - b)                                                                            \
    X(MUL, u, u, a *b)                                                                             \
    X(ADD_SHIFTED, u, u, a + (b << c % bits))                                                      \
    X(UDIV, u, u, b ? a / b : b - 1)                                                               \
    X(UREM, u, u, b ? a % b : b - 1)                                                               \
    X(SDIV, u, s, b == 0 ? ~0ULL : b == -1 ? -(guint64)a : (guint64)(a / b))                       \
    X(SREM, s, s, b == 0 ? -1 : b == -1 ? 0 : a % b)                                               \
    X(SHL, u, u, a << b % bits)                                                                    \
    X(LSHR, u, u, a >> b % bits)                                                                   \
    X(ASHR, s, s, a >> (b & (bits - 1)))                                                           \
    X(AND, u, u, a &b)                                                                             \
    X(OR, u, u, a | b)                                                                             \
    X(XOR, u, u, a ^ b)                                                                            \
    X(UMIN, u, u, MIN(a, b))                                                                       \
    X(UMAX, u, u, MAX(a, b))                                                                       \
    X(SMIN, s, s, MIN(a, b))                                                                       \
    X(SMAX, s, s, MAX(a, b))                                                                       \
    X(SELECT, u, u, third->u32[lane] ? a : b)                                                      \
    X(EQ, test, u, a == b)                                                                         \
    X(NE, test, u, a != b)                                                                         \
    X(ULT, test, u, a < b)                                                                         \
    X(ULE, test, u, a <= b)                                                                        \
    X(SLT, test, s, a < b)                                                                         \
    X(SLE, test, s, a <= b)                                                                        \
    X(FADD, f, f, a + b)                                                                           \
    X(FSUB, f, f, a - b)                                                                           \
    X(FMUL, f, f, a *b)                                                                            \
    X(FDIV, f, f, a / b)                                                                           \
    X(FMA, f, f, fma(a, b, c))                                                                     \
    X(SQRT, f, f, sqrt(a))                                                                         \
    X(FMIN, f, f, a < b || isnan(b) ? a : b)                                                       \
    X(FMAX, f, f, a > b || isnan(b) ? a : b)                                                       \
    X(FEQ, test, f, a == b)                                                                        \
    X(FLT, test, f, a < b)                                                                         \
    X(FLE, test, f, a <= b)                                                                        \
    X(FNE, test, f, (a < b) | (a > b))                                                             \
    X(FORD, test, f, !isunordered(a, b))                                                           \
    X(FROM_SIGNED, f, s, a)                                                                        \
    X(FROM_UNSIGNED, f, u, a)                                                                      \
    X(ZERO_EXTEND, u, u, first->u32[lane])                                                         \
    X(SIGN_EXTEND, s, s, first->s32[lane])                                                         \
    X(TRUNCATE, test, u, a)

#define LANE_OPERATION_NAME(name, result, operands, expression) OP_##name,
typedef enum {
    LANE_OPERATIONS(LANE_OPERATION_NAME) OP_COUNT
} LaneOperation;

/* The result must not be one of the operands. */
typedef void LaneFunction(Lanes *restrict result, const Lanes *first, const Lanes *second,
                          const Lanes *third);

LaneFunction *lanes_function(LaneOperation operation, bool is_wide);

bool lanes_result_is_wide(LaneOperation operation, bool is_wide);

/* Copies only those lanes. */
void lanes_blend(Lanes *restrict to, const Lanes *from, LaneMask lanes, bool is_wide);

void lanes_fill(Lanes *to, guint64 value, bool is_wide);

/* The lanes that hold that value. */
LaneMask lanes_equal(const Lanes *values, guint64 value, bool is_wide);

static inline guint64 lanes_get(const Lanes *values, guint lane, bool is_wide)
{
    return is_wide ? values->u64[lane] : values->u32[lane];
}

static inline void lanes_set(Lanes *values, guint lane, guint64 value, bool is_wide)
{
    if (is_wide)
        values->u64[lane] = value;
    else
        values->u32[lane] = value;
}
