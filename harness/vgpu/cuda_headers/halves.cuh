// Half precision and bfloat16. Sums, products and quotients of either are exact enough as floats to
// be rounded again.
__device__ float __cl_from_half(ushort);
__device__ ushort __cl_to_half(float);
__HELPER float __from_bfloat(ushort bits) { return __uint_as_float(uint(bits) << 16); }
__HELPER ushort __to_bfloat(float x)
{
    const uint bits = __float_as_uint(x);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16 | (x != x) * 0x7fff;
}

#define __SHORT_OPERATOR(T, name, sign)                                                            \
    __HELPER T __h##name(T x, T y) { return float(x) sign float(y); }                              \
    __HELPER T##2 __h##name##2(T##2 a, T##2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
    __HELPER T operator sign(T x, T y) { return __h##name(x, y); }                                 \
    __HELPER T##2 operator sign(T##2 a, T##2 b) { return __h##name##2(a, b); }                     \
    __HELPER T &operator sign##=(T &x, T y) { return x = x sign y; }                               \
    __HELPER T##2 &operator sign##=(T##2 &a, T##2 b) { return a = a sign b; }
#define __SHORT_UNARY(T, name, pair_name, value)                                                   \
    __HELPER T name(T x) { return value; }                                                         \
    __HELPER T##2 pair_name(T##2 v) { return {name(v.x), name(v.y)}; }
#define __SHORT_MATHS(T, name) __SHORT_UNARY(T, h##name, h2##name, name##f(x))
#define __SHORT_BINARY(T, name, value)                                                             \
    __HELPER T name(T x, T y) { return value; }                                                    \
    __HELPER T##2 name##2(T##2 a, T##2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define __SHORT_TEST(T, name, sign) __HELPER bool __h##name(T x, T y) { return float(x) sign float(y); }
#define __SHORT_SHUFFLE(T, name)                                                                   \
    __HELPER T name(uint mask, T x, uint by, int width = 32) { return name(mask, float(x), by, width); } \
    __HELPER T##2 name(uint mask, T##2 v, uint by, int width = 32)                                 \
    {                                                                                              \
        return __builtin_bit_cast(T##2, name(mask, __builtin_bit_cast(uint, v), by, width));       \
    }

#define __SHORT_REAL(T, name, widen, narrow)                                                       \
    struct T {                                                                                     \
        ushort __bits;                                                                             \
        T() = default;                                                                             \
        __HELPER T(float x) : __bits(narrow(x)) {}                                                 \
        __HELPER operator float() const { return widen(__bits); }                                  \
    };                                                                                             \
    struct __align__(4) T##2 { T x, y; T##2() = default; __HELPER T##2(T x, T y) : x(x), y(y) {} }; \
    __HELPER T __float2##name(float x) { return x; }                                               \
    __HELPER T __float2##name##_rn(float x) { return x; }                                          \
    __HELPER T __double2##name(double x) { return x; }                                             \
    __HELPER T __int2##name##_rn(int x) { return x; }                                              \
    __HELPER T __uint2##name##_rn(uint x) { return x; }                                            \
    __HELPER float __##name##2float(T x) { return x; }                                             \
    __HELPER int __##name##2int_rn(T x) { return __float2int_rn(x); }                              \
    __HELPER int __##name##2int_rz(T x) { return __float2int_rz(x); }                              \
    __HELPER uint __##name##2uint_rn(T x) { return __float2uint_rn(x); }                           \
    __HELPER uint __##name##2uint_rz(T x) { return __float2uint_rz(x); }                           \
    __REINTERPRET(__##name##_as_ushort, ushort, T) __REINTERPRET(__ushort_as_##name, T, ushort)    \
    __REINTERPRET(__##name##_as_short, short, T) __REINTERPRET(__short_as_##name, T, short)        \
    __HELPER T##2 make_##name##2(T x, T y) { return {x, y}; }                                      \
    __HELPER T##2 __halves2##name##2(T x, T y) { return {x, y}; }                                  \
    __HELPER T##2 __##name##2##name##2(T x) { return {x, x}; }                                     \
    __HELPER T##2 __float2##name##2_rn(float x) { return {x, x}; }                                 \
    __HELPER T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                       \
    __HELPER T##2 __float22##name##2_rn(float2 v) { return {v.x, v.y}; }                           \
    __HELPER float2 __##name##22float2(T##2 v) { return {v.x, v.y}; }                              \
    __HELPER T __low2##name(T##2 v) { return v.x; }                                                \
    __HELPER T __high2##name(T##2 v) { return v.y; }                                               \
    __HELPER float __low2float(T##2 v) { return v.x; }                                             \
    __HELPER float __high2float(T##2 v) { return v.y; }                                            \
    __HELPER T##2 __lowhigh2highlow(T##2 v) { return {v.y, v.x}; }                                 \
    __SHORT_OPERATOR(T, add, +) __SHORT_OPERATOR(T, sub, -) __SHORT_OPERATOR(T, mul, *)            \
    __SHORT_OPERATOR(T, div, /)                                                                    \
    __HELPER T##2 __h2div(T##2 a, T##2 b) { return a / b; }                                        \
    __HELPER T __hfma(T x, T y, T z) { return fmaf(x, y, z); }                                     \
    __HELPER T##2 __hfma2(T##2 a, T##2 b, T##2 c)                                                  \
    {                                                                                              \
        return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                     \
    }                                                                                              \
    __SHORT_UNARY(T, __hneg, __hneg2, -float(x)) __SHORT_UNARY(T, __habs, __habs2, fabsf(x))       \
    __SHORT_UNARY(T, hrcp, h2rcp, 1 / float(x))                                                    \
    __HELPER T operator-(T x) { return __hneg(x); }                                                \
    __HELPER T##2 operator-(T##2 v) { return __hneg2(v); }                                         \
    __HELPER T &operator++(T &x) { return x += T(1); }                                             \
    __HELPER T operator++(T &x, int) { const T old = x; ++x; return old; }                         \
    __HELPER T &operator--(T &x) { return x -= T(1); }                                             \
    __HELPER T operator--(T &x, int) { const T old = x; --x; return old; }                         \
    __SHORT_MATHS(T, sqrt) __SHORT_MATHS(T, rsqrt) __SHORT_MATHS(T, exp) __SHORT_MATHS(T, exp2)    \
    __SHORT_MATHS(T, exp10) __SHORT_MATHS(T, log) __SHORT_MATHS(T, log2) __SHORT_MATHS(T, log10)   \
    __SHORT_MATHS(T, sin) __SHORT_MATHS(T, cos) __SHORT_MATHS(T, floor) __SHORT_MATHS(T, ceil)     \
    __SHORT_MATHS(T, trunc) __SHORT_MATHS(T, rint)                                                 \
    __SHORT_BINARY(T, __hmax, fmaxf(x, y)) __SHORT_BINARY(T, __hmin, fminf(x, y))                  \
    __SHORT_TEST(T, eq, ==) __SHORT_TEST(T, lt, <) __SHORT_TEST(T, le, <=) __SHORT_TEST(T, gt, >)  \
    __SHORT_TEST(T, ge, >=) __SHORT_TEST(T, neu, !=)                                               \
    __HELPER bool __hne(T x, T y) { return __hlt(x, y) | __hgt(x, y); }                            \
    __HELPER bool __hisnan(T x) { return __hneu(x, x); }                                           \
    __HELPER bool operator==(T##2 a, T##2 b) { return __heq(a.x, b.x) & __heq(a.y, b.y); }         \
    __SHORT_SHUFFLE(T, __shfl_sync) __SHORT_SHUFFLE(T, __shfl_up_sync)                             \
    __SHORT_SHUFFLE(T, __shfl_down_sync) __SHORT_SHUFFLE(T, __shfl_xor_sync)

#if __WITH_half || __WITH_bfloat16 || __WITH_nvcuda
__SHORT_REAL(__half, half, __cl_from_half, __cl_to_half)
typedef __half half;
typedef __half2 half2;
__device__ ushort __cl_atomic_add(__fp16 *, ushort);
__HELPER half atomicAdd(half *at, half x)
{
    return __ushort_as_half(__cl_atomic_add((__fp16 *)at, x.__bits));
}
__HELPER half2 atomicAdd(half2 *at, half2 v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
#endif

#if __WITH_bfloat16
__SHORT_REAL(__nv_bfloat16, bfloat16, __from_bfloat, __to_bfloat)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
__LACKED("atomicAdd on bfloat16") __device__ nv_bfloat16 atomicAdd(nv_bfloat16 *, nv_bfloat16);
__LACKED("atomicAdd on bfloat16") __device__ nv_bfloat162 atomicAdd(nv_bfloat162 *, nv_bfloat162);
#endif
