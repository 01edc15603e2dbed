/* scalar.h: functions that are worked out lane by lane: conversions, the mathematical and integer
 * built-ins, and the ways in which atomics and reductions combine values. Values are raw bits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    guint8 bits;
    bool is_real, is_signed;
} Scalar;

#define SCALAR_UNSIGNED(bits) ((Scalar){bits, false, false})
#define SCALAR_SIGNED(bits) ((Scalar){bits, false, true})
#define SCALAR_REAL(bits) ((Scalar){bits, true, false})

typedef enum {
    ROUND_TO_NEAREST,
    ROUND_TO_ZERO,
    ROUND_UP,
    ROUND_DOWN,
} Rounding;

typedef struct ScalarFunction ScalarFunction;
struct ScalarFunction {
    guint64 (*apply)(const ScalarFunction *function, guint64 a, guint64 b, guint64 c);
    Scalar from, to;
    guint8 choice; /* Which function of its table, or a conversion's Rounding. */
};

/* Saturates at the ends of an integer's range. */
ScalarFunction scalar_conversion(Scalar from, Scalar to, Rounding rounding);

/* By its name in OpenCL C, with operands and result all of that type. apply is NULL if unknown. */
ScalarFunction scalar_function(const char *name, Scalar type);

/* The value that the combining function of that name leaves unchanged. */
guint64 scalar_identity(const char *name, Scalar type);

double scalar_to_real(Scalar type, guint64 bits);
guint64 scalar_from_real(Scalar type, double value);

static inline guint64 scalar_mask(guint bits)
{
    return G_MAXUINT64 >> (64 - bits);
}

static inline gint64 scalar_extend_sign(guint64 value, guint bits)
{
    return (gint64)(value << (64 - bits)) >> (64 - bits);
}
