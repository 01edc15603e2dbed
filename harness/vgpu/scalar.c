#include "vgpu/scalar.h"

#include <math.h>
#include <string.h>

/* Holds any integer of a kernel's, signed or not. */
typedef __int128 Whole;

enum {
    HALF_DIGITS = 11,
    HALF_LEAST_EXPONENT = -24,
    HALF_INFINITY = 0x7C00,
    HALF_NAN = 0x7E00,
    HALF_SIGN = 0x8000,
};

static double half_to_real(guint64 bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                       : ldexp(fraction + (exponent ? 1024 : 0),
                                               HALF_LEAST_EXPONENT + MAX(exponent, 1) - 1);
    return bits & HALF_SIGN ? -size : size;
}

static guint64 half_from_real(double value)
{
    const double size = fabs(value);
    const guint64 sign = signbit(value) ? HALF_SIGN : 0;
    if (!(size < 65520))
        return isnan(value) ? HALF_NAN : sign | HALF_INFINITY;
    const int step = MAX(size ? ilogb(size) + 1 - HALF_DIGITS : -99, HALF_LEAST_EXPONENT);
    return sign | ((step - HALF_LEAST_EXPONENT) * 1024 + (guint64)rint(ldexp(size, -step)));
}

typedef union {
    guint32 narrow;
    guint64 wide;
    float single;
    double real;
} Bits;

double scalar_to_real(Scalar type, guint64 bits)
{
    return type.bits == 32   ? (Bits){.narrow = bits}.single
           : type.bits == 64 ? (Bits){.wide = bits}.real
                             : half_to_real(bits);
}

guint64 scalar_from_real(Scalar type, double value)
{
    return type.bits == 32   ? (Bits){.single = (float)value}.narrow
           : type.bits == 64 ? (Bits){.real = value}.wide
                             : half_from_real(value);
}

static Whole to_whole(Scalar type, guint64 bits)
{
    return type.is_signed ? (Whole)scalar_extend_sign(bits, type.bits) : (Whole)bits;
}

static Whole highest(Scalar type)
{
    return scalar_mask(type.bits) >> type.is_signed;
}

static Whole lowest(Scalar type)
{
    return type.is_signed ? -highest(type) - 1 : 0;
}

static Whole saturate(Scalar type, Whole value)
{
    return CLAMP(value, lowest(type), highest(type));
}

/* Rounds to the nearest, and steps to the neighbour if that went the wrong way. */
static guint64 round_to_real(Scalar type, long double exact, Rounding rounding)
{
    const guint64 bits =
        type.bits == 32 ? (Bits){.single = (float)exact}.narrow : scalar_from_real(type, exact);
    const long double near = scalar_to_real(type, bits);
    const bool is_outward = fabsl(near) > fabsl(exact), is_inward = fabsl(near) < fabsl(exact);
    if (rounding == ROUND_TO_NEAREST)
        return bits;
    return rounding == (exact > 0 ? ROUND_UP : ROUND_DOWN) ? bits + is_inward : bits - is_outward;
}

static guint64 convert(const ScalarFunction *function, guint64 a, guint64 b G_GNUC_UNUSED,
                       guint64 c G_GNUC_UNUSED)
{
    static double (*const roundings[])(double) = {rint, trunc, ceil, floor};
    const Scalar from = function->from, to = function->to;
    const double real = from.is_real ? scalar_to_real(from, a) : 0;
    if (to.is_real)
        return round_to_real(to, from.is_real ? real : (long double)to_whole(from, a),
                             function->choice);
    const Whole whole = !from.is_real ? to_whole(from, a)
                        : isnan(real)
                            ? 0
                            : (Whole)roundings[function->choice](CLAMP(real, -0x1p65, 0x1p65));
    return saturate(to, whole) & scalar_mask(to.bits);
}

ScalarFunction scalar_conversion(Scalar from, Scalar to, Rounding rounding)
{
    return (ScalarFunction){convert, from, to, rounding};
}

static double next_after(Scalar type, double x, double y)
{
    if (isunordered(x, y) || x == y)
        return isnan(x) ? x : y;
    if (x == 0)
        return copysign(scalar_to_real(type, 1), y);
    return scalar_to_real(type, scalar_from_real(type, x) + ((y > x) == (x > 0) ? 1 : -1));
}

static double smooth_step(double share)
{
    const double t = fmin(fmax(share, 0), 1);
    return t * t * (3 - 2 * t);
}

static double quotient_bits(double x, double y)
{
    int quotient = 0;
    remquo(x, y, &quotient);
    return quotient;
}

/* These two are exactly zero where they should be. */
static double sin_pi(double x)
{
    const double turn = remainder(x, 2);
    return sin(G_PI * (fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn));
}

static double cos_pi(double x)
{
    return sin_pi(0.5 - fabs(remainder(x, 2)));
}

static double power_by_logarithm(double x, double y)
{
    return isnan(y * log(x)) ? NAN : pow(fabs(x), y);
}

static double root(double x, double degree)
{
    const bool is_odd = fmod(degree, 2) != 0;
    if (degree == 0 || (x < 0 && !is_odd))
        return NAN;
    return copysign(pow(fabs(x), 1 / degree), is_odd ? x : 1);
}

static double least_normal(Scalar type)
{
    return type.bits == 16 ? 0x1p-14 : type.bits == 32 ? 0x1p-126 : 0x1p-1022;
}

// clang-format off
#define AS_IN_C(X, name) X(name, name(x))
#define REAL_FUNCTIONS(X)                                                                          \
    AS_IN_C(X, acos) AS_IN_C(X, acosh) AS_IN_C(X, asin) AS_IN_C(X, asinh) AS_IN_C(X, atan)         \
    AS_IN_C(X, atanh) AS_IN_C(X, cbrt) AS_IN_C(X, ceil) AS_IN_C(X, cos) AS_IN_C(X, cosh)           \
    AS_IN_C(X, erf) AS_IN_C(X, erfc) AS_IN_C(X, exp) AS_IN_C(X, exp2) AS_IN_C(X, exp10)            \
    AS_IN_C(X, expm1) AS_IN_C(X, floor) AS_IN_C(X, lgamma) AS_IN_C(X, log)                         \
    AS_IN_C(X, log2) AS_IN_C(X, log10) AS_IN_C(X, log1p) AS_IN_C(X, logb) AS_IN_C(X, rint)         \
    AS_IN_C(X, round) AS_IN_C(X, sin) AS_IN_C(X, sinh) AS_IN_C(X, tan) AS_IN_C(X, tanh)            \
    AS_IN_C(X, tgamma) AS_IN_C(X, trunc)                                                           \
    X(acospi, acos(x) / G_PI) X(asinpi, asin(x) / G_PI) X(atanpi, atan(x) / G_PI)                  \
    X(atan2, atan2(x, y)) X(atan2pi, atan2(x, y) / G_PI) X(copysign, copysign(x, y))               \
    X(cospi, cos_pi(x)) X(sinpi, sin_pi(x)) X(tanpi, sin_pi(x) / cos_pi(x))                        \
    X(fdim, fdim(x, y)) X(fmod, fmod(x, y)) X(hypot, hypot(x, y))                                  \
    X(ilogb, isnan(x) ? G_MAXINT : ilogb(x))                                                       \
    X(ldexp, ldexp(x, (int)CLAMP(y, -9999, 9999))) X(nextafter, next_after(type, x, y))            \
    X(maxmag, fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y))                          \
    X(minmag, fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y))                          \
    X(pow, pow(x, y)) X(pown, pow(x, trunc(y))) X(powr, power_by_logarithm(x, y))                  \
    X(rootn, root(x, y))                                                                           \
    X(remainder, remainder(x, y)) X(rsqrt, 1 / sqrt(x)) X(recip, 1 / x)                            \
    X(degrees, x * 180 / G_PI) X(radians, x * G_PI / 180) X(mix, x + (y - x) * z)                  \
    X(step, !(y < x)) X(smoothstep, smooth_step((z - x) / (y - x)))                                \
    X(sign, isnan(x) ? 0 : x == 0 ? x : copysign(1, x))                                            \
    X(isfinite, isfinite(x)) X(isinf, !!isinf(x)) X(isnan, isnan(x)) X(signbit, !!signbit(x))      \
    X(isnormal, isfinite(x) && fabs(x) >= least_normal(type))                                      \
    X(fract, isinf(x) ? 0 : MIN(next_after(type, 1, 0), x - floor(x)))                             \
    X(modf, isinf(x) ? 0 : x - trunc(x)) X(frexp, frexp(x, &(int){0}))                             \
    X(exponent, x != 0 && isfinite(x) ? ilogb(x) + 1 : 0) X(quotient, quotient_bits(x, y))         \
    X(gamma_sign, signbit(tgamma(x)) ? -1 : 1)                                                     \
    X(add, x + y) X(sub, x - y) X(mul, x * y) X(min, fmin(x, y)) X(max, fmax(x, y))

#define INTEGER_FUNCTIONS(X)                                                                       \
    X(abs, ABS(x)) X(abs_diff, ABS(x - y)) X(hadd, (x + y) >> 1) X(rhadd, (x + y + 1) >> 1)        \
    X(add_sat, saturate(type, x + y)) X(sub_sat, saturate(type, x - y))                            \
    X(clz, a ? __builtin_clzll(a) - (64 - bits) : bits) X(ctz, a ? __builtin_ctzll(a) : bits)      \
    X(popcount, __builtin_popcountll(a)) X(mul_hi, product(x, y) >> bits)                          \
    X(mad_hi, (product(x, y) >> bits) + z) X(mad_sat, saturated_product(type, x, y, z))            \
    X(rotate, (unsigned __int128)a << b % bits | (unsigned __int128)a >> (bits - b % bits))        \
    X(fshl, ((unsigned __int128)a << bits | b) >> (bits - c % bits))                               \
    X(fshr, ((unsigned __int128)a << bits | b) >> c % bits)                                        \
    X(bswap, __builtin_bswap64(a) >> (64 - bits)) X(bit_reverse, reverse(a) >> (64 - bits))        \
    X(add, x + y) X(sub, x - y) X(mul, product(x, y)) X(min, MIN(x, y)) X(max, MAX(x, y))          \
    X(and, a & b) X(or, a | b) X(xor, a ^ b) X(xchg, b) X(cmpxchg, a == c ? b : a)                 \
    X(inc_wrap, a >= b ? 0 : a + 1) X(dec_wrap, a == 0 || a > b ? b : a - 1)                       \
    X(logical_and, a && b) X(logical_or, a || b) X(logical_xor, !a != !b)
// clang-format on

static unsigned __int128 product(Whole x, Whole y)
{
    return (unsigned __int128)x * (unsigned __int128)y;
}

static Whole saturated_product(Scalar type, Whole x, Whole y, Whole z)
{
    Whole result = 0;
    if (__builtin_mul_overflow(x, y, &result) || __builtin_add_overflow(result, z, &result))
        return highest(type);
    return saturate(type, result);
}

static guint64 reverse(guint64 value)
{
    guint64 reversed = 0;
    for (int i = 0; i < 64; i++, value >>= 1)
        reversed = reversed << 1 | (value & 1);
    return reversed;
}

#define NAME(name, expression) #name,
#define REAL_ID(name, expression) REAL_##name,
#define INTEGER_ID(name, expression) INTEGER_##name,
enum {
    REAL_FUNCTIONS(REAL_ID)
};
enum {
    INTEGER_FUNCTIONS(INTEGER_ID)
};

static guint64 apply_real(const ScalarFunction *function, guint64 a, guint64 b, guint64 c)
{
    const Scalar type = function->from;
    const double x = scalar_to_real(type, a), y = scalar_to_real(type, b),
                 z = scalar_to_real(type, c);
#define REAL_CASE(name, expression)                                                                \
    case REAL_##name:                                                                              \
        return scalar_from_real(type, expression);
    switch (function->choice) {
        REAL_FUNCTIONS(REAL_CASE)
    }
    return 0;
}

static guint64 apply_integer(const ScalarFunction *function, guint64 a, guint64 b, guint64 c)
{
    const Scalar type = function->from;
    const int bits = type.bits;
    const Whole x = to_whole(type, a), y = to_whole(type, b), z = to_whole(type, c);
#define INTEGER_CASE(name, expression)                                                             \
    case INTEGER_##name:                                                                           \
        return (guint64)(expression)&scalar_mask(bits);
    switch (function->choice) {
        INTEGER_FUNCTIONS(INTEGER_CASE)
    }
    return 0;
}

ScalarFunction scalar_function(const char *name, Scalar type)
{
    static const char *const real_names[] = {REAL_FUNCTIONS(NAME) NULL};
    static const char *const integer_names[] = {INTEGER_FUNCTIONS(NAME) NULL};
    const char *const *names = type.is_real ? real_names : integer_names;
    for (guint8 i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return (ScalarFunction){type.is_real ? apply_real : apply_integer, type, type, i};
    return (ScalarFunction){0};
}

guint64 scalar_identity(const char *name, Scalar type)
{
    const bool is_min = g_str_equal(name, "min"), is_max = g_str_equal(name, "max");
    const bool is_one = g_str_equal(name, "mul") || g_str_equal(name, "logical_and");
    if (type.is_real)
        return scalar_from_real(type, is_min ? INFINITY : is_max ? -INFINITY : (double)is_one);
    const Whole identity = is_min                     ? highest(type)
                           : is_max                   ? lowest(type)
                           : g_str_equal(name, "and") ? -1
                                                      : is_one;
    return identity & scalar_mask(type.bits);
}
