// CUDA's maths and bit functions.
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define INFINITY __builtin_inff()
#define HUGE_VALF INFINITY
#define NAN __builtin_nanf("")
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_PI 3.141592653589793
#define M_SQRT2 1.4142135623730951

// As in C++, whole numbers are taken as double.
#define __UNARY(name)                                                                              \
    __BUILTIN(T, name)(T);                                                                         \
    __HELPER float name##f(float x) { return __cl_##name(x); }                                     \
    __HELPER float name(float x) { return __cl_##name(x); }                                        \
    template <class T> __HELPER double name(T x) { return __cl_##name(double(x)); }                \
    namespace std { using ::name, ::name##f; }
#define __BINARY(name)                                                                             \
    __BUILTIN(T, name)(T, T);                                                                      \
    __HELPER float name##f(float x, float y) { return __cl_##name(x, y); }                         \
    __HELPER float name(float x, float y) { return __cl_##name(x, y); }                            \
    template <class T, class U> __HELPER double name(T x, U y) { return __cl_##name<double>(x, y); } \
    namespace std { using ::name, ::name##f; }
__UNARY(acos) __UNARY(acosh) __UNARY(asin) __UNARY(asinh) __UNARY(atan) __UNARY(atanh)
__UNARY(cbrt) __UNARY(ceil) __UNARY(cos) __UNARY(cosh) __UNARY(cospi) __UNARY(erf) __UNARY(erfc)
__UNARY(exp) __UNARY(exp2) __UNARY(exp10) __UNARY(expm1) __UNARY(fabs) __UNARY(floor)
__UNARY(lgamma) __UNARY(log) __UNARY(log2) __UNARY(log10) __UNARY(log1p) __UNARY(logb)
__UNARY(rint) __UNARY(round) __UNARY(rsqrt) __UNARY(sin) __UNARY(sinh) __UNARY(sinpi)
__UNARY(sqrt) __UNARY(tan) __UNARY(tanh) __UNARY(tgamma) __UNARY(trunc)
__BINARY(atan2) __BINARY(copysign) __BINARY(fdim) __BINARY(fmax) __BINARY(fmin) __BINARY(fmod)
__BINARY(hypot) __BINARY(nextafter) __BINARY(pow) __BINARY(remainder)

__BUILTIN(T, fma)(T, T, T);
__HELPER float fmaf(float x, float y, float z) { return __cl_fma(x, y, z); }
__HELPER float fma(float x, float y, float z) { return __cl_fma(x, y, z); }
template <class T, class U, class V> __HELPER double fma(T x, U y, V z)
{
    return __cl_fma<double>(x, y, z);
}
__BUILTIN(T, ldexp)(T, int);
__HELPER float ldexpf(float x, int exponent) { return __cl_ldexp(x, exponent); }
__HELPER void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
#define __TEST(name)                                                                               \
    __BUILTIN(int, name)(T);                                                                       \
    template <class T> __HELPER bool name(T x) { return __cl_##name(x + 0.0F); }                   \
    namespace std { using ::name; }
__TEST(isnan) __TEST(isinf) __TEST(isfinite) __TEST(signbit)

// Mixed types meet in the type of their sum.
__BUILTIN(T, min)(T, T);
__BUILTIN(T, max)(T, T);
template <class T, class U> __HELPER auto min(T x, U y) -> decltype(x + y)
{
    return __cl_min<decltype(x + y)>(x, y);
}
template <class T, class U> __HELPER auto max(T x, U y) -> decltype(x + y)
{
    return __cl_max<decltype(x + y)>(x, y);
}
__HELPER uint umin(uint x, uint y) { return min(x, y); }
__HELPER uint umax(uint x, uint y) { return max(x, y); }
#define __ABSOLUTE(name, T) __HELPER T name(T x) { return max(x, -x); }
__ABSOLUTE(abs, int) __ABSOLUTE(abs, long) __ABSOLUTE(abs, __llong) __ABSOLUTE(labs, long)
__ABSOLUTE(llabs, __llong)
__HELPER float abs(float x) { return fabs(x); }
__HELPER double abs(double x) { return fabs(x); }
namespace std { using ::abs, ::fma, ::fmaf, ::min, ::max; }

#define __OF_FLOAT(name, value) __HELPER float name(float x) { return value; }
#define __OF_FLOATS(name, value) __HELPER float name(float x, float y) { return value; }
__OF_FLOAT(__expf, expf(x)) __OF_FLOAT(__exp10f, exp10f(x)) __OF_FLOAT(__logf, logf(x))
__OF_FLOAT(__log2f, log2f(x)) __OF_FLOAT(__log10f, log10f(x)) __OF_FLOAT(__sinf, sinf(x))
__OF_FLOAT(__cosf, cosf(x)) __OF_FLOAT(__tanf, tanf(x)) __OF_FLOAT(__fsqrt_rn, sqrtf(x))
__OF_FLOAT(__frsqrt_rn, rsqrtf(x)) __OF_FLOAT(__frcp_rn, 1 / x) __OF_FLOAT(nearbyintf, rintf(x))
__OF_FLOAT(__saturatef, fminf(fmaxf(x, 0), 1)) __OF_FLOATS(__powf, powf(x, y))
__OF_FLOATS(__fdividef, x / y) __OF_FLOATS(fdividef, x / y) __OF_FLOATS(__fdiv_rn, x / y)
__OF_FLOATS(__fadd_rn, x + y) __OF_FLOATS(__fsub_rn, x - y) __OF_FLOATS(__fmul_rn, x * y)
#define __fmaf_rn fmaf
#define __sincosf sincosf

#define __REINTERPRET(name, To, From) __HELPER To name(From x) { return __builtin_bit_cast(To, x); }
__REINTERPRET(__float_as_int, int, float) __REINTERPRET(__float_as_uint, uint, float)
__REINTERPRET(__int_as_float, float, int) __REINTERPRET(__uint_as_float, float, uint)
__REINTERPRET(__double_as_longlong, __llong, double)
__REINTERPRET(__longlong_as_double, double, __llong)
#define __ROUNDED(from, to, ending, mode)                                                          \
    __device__ to __cl_convert_##to##_sat_##mode(from);                                            \
    __HELPER to __##from##2##to##_##ending(from x) { return __cl_convert_##to##_sat_##mode(x); }
#define __CONVERSION(from, to)                                                                     \
    __ROUNDED(from, to, rn, rte) __ROUNDED(from, to, rz, rtz) __ROUNDED(from, to, ru, rtp)         \
    __ROUNDED(from, to, rd, rtn)
__CONVERSION(float, int) __CONVERSION(float, uint) __CONVERSION(int, float)
__CONVERSION(uint, float) __CONVERSION(double, float) __CONVERSION(double, int)

__BUILTIN(T, popcount)(T);
__BUILTIN(T, clz)(T);
__BUILTIN(T, ctz)(T);
__BUILTIN(T, bit_reverse)(T);
__BUILTIN(T, mul_hi)(T, T);
__BUILTIN(T, mul24)(T, T);
#define __BITS(ending, T)                                                                          \
    __HELPER int __popc##ending(T x) { return __cl_popcount(x); }                                  \
    __HELPER int __clz##ending(T x) { return __cl_clz(x); }                                        \
    __HELPER int __ffs##ending(T x) { return (x != 0) * (__cl_ctz(x) + 1); }                       \
    __HELPER T __brev##ending(T x) { return __cl_bit_reverse(x); }
__BITS(, uint) __BITS(ll, __ullong)
#define __PRODUCT(name, builtin, T) __HELPER T name(T x, T y) { return __cl_##builtin(x, y); }
__PRODUCT(__mulhi, mul_hi, int) __PRODUCT(__umulhi, mul_hi, uint) __PRODUCT(__mul24, mul24, int)
__PRODUCT(__umul24, mul24, uint) __PRODUCT(__mul64hi, mul_hi, __llong)
__PRODUCT(__umul64hi, mul_hi, __ullong)
__HELPER int __hadd(int x, int y) { return (long(x) + y) >> 1; }
__HELPER uint __funnelshift_l(uint low, uint high, uint by)
{
    return (__ullong(high) << 32 | low) << by % 32 >> 32;
}
__HELPER uint __funnelshift_r(uint low, uint high, uint by)
{
    return (__ullong(high) << 32 | low) >> by % 32;
}
