// What nvcc declares in every file: qualifiers, vector types, a thread's place, barriers, atomics.
// A function named __cl_NAME is the virtual GPU's built-in NAME, as OpenCL C has it.
#pragma clang system_header

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __managed__ __device__
#define __global__ __attribute__((global, section("clgrade_kernel")))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define NULL nullptr
#define assert(condition) ((condition) ? (void)0 : __cl_failed_assert())

// Without a line of their own, these take the line that calls them.
#define __HELPER __device__ inline __attribute__((nodebug))
#define __LACKED(what) __attribute__((unavailable("clgrade cannot run " what)))
#define __BUILTIN(result, name) template <class T, class... More> __device__ result __cl_##name

typedef unsigned char uchar, uint8_t;
typedef unsigned short ushort, uint16_t;
typedef unsigned uint, uint32_t;
typedef unsigned long ulong, uint64_t, size_t, uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t, intptr_t;
typedef long long __llong;
typedef unsigned long long __ullong;

#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX __LONG_MAX__
#define LLONG_MAX __LONG_LONG_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULONG_MAX (~0UL)
#define ULLONG_MAX (~0ULL)
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

#define __VECTORS(name, T)                                                                         \
    struct name##1 { T x; };                                                                       \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                           \
    struct name##3 { T x, y, z; };                                                                 \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                \
    __HELPER name##1 make_##name##1(T x) { return {x}; }                                           \
    __HELPER name##2 make_##name##2(T x, T y) { return {x, y}; }                                   \
    __HELPER name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                           \
    __HELPER name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTORS(char, signed char) __VECTORS(uchar, uchar) __VECTORS(short, short)
__VECTORS(ushort, ushort) __VECTORS(int, int) __VECTORS(uint, uint) __VECTORS(long, long)
__VECTORS(ulong, ulong) __VECTORS(longlong, __llong) __VECTORS(ulonglong, __ullong)
__VECTORS(float, float) __VECTORS(double, double)

struct dim3 {
    uint x, y, z;
    __HELPER constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    __HELPER constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

#define __AXIS(axis, number, query)                                                                \
    __declspec(property(get = __##axis)) uint axis;                                                \
    static __HELPER uint __##axis() { return __cl_##query(number); }
#define __PLACE(name, query)                                                                       \
    __device__ uint __cl_##query(uint);                                                            \
    struct __##name {                                                                              \
        __AXIS(x, 0, query) __AXIS(y, 1, query) __AXIS(z, 2, query)                                \
        __HELPER operator uint3() const { return {__x(), __y(), __z()}; }                          \
        __HELPER operator dim3() const { return {__x(), __y(), __z()}; }                           \
    };                                                                                             \
    extern const __device__ __##name name;
__PLACE(threadIdx, get_local_id) __PLACE(blockIdx, get_group_id)
__PLACE(blockDim, get_local_size) __PLACE(gridDim, get_num_groups)
constexpr int warpSize = 32;

__device__ void __cl_failed_assert();
__device__ void __cl_barrier(uint flags);
__device__ void __cl_mem_fence(uint flags);
__BUILTIN(T, work_group_reduce_add)(T);
#define __syncthreads __block_barrier // clang has a built-in of that name.
__HELPER void __syncthreads() { __cl_barrier(3); }
__HELPER int __syncthreads_count(int holds)
{
    __syncthreads();
    return __cl_work_group_reduce_add(int(holds != 0));
}
__HELPER int __syncthreads_or(int holds) { return __syncthreads_count(holds) != 0; }
__HELPER int __syncthreads_and(int holds) { return !__syncthreads_or(!holds); }
__HELPER void __threadfence_block() { __cl_mem_fence(1); }
__HELPER void __threadfence() { __cl_mem_fence(3); }
__HELPER void __threadfence_system() { __cl_mem_fence(3); }
__HELPER void __nanosleep(uint) {}

#define __ATOMIC_IN(name, builtin, T)                                                              \
    __HELPER T name(T *at, T value) { return __cl_atomic_##builtin(at, value); }
#define __ATOMIC(name, builtin, T)                                                                 \
    __ATOMIC_IN(atomic##name, builtin, T) __ATOMIC_IN(atomic##name##_block, builtin, T)
#define __INTEGER_ATOMIC(name, builtin)                                                            \
    __BUILTIN(T, atomic_##builtin)(T *, T);                                                        \
    __ATOMIC(name, builtin, int) __ATOMIC(name, builtin, uint) __ATOMIC(name, builtin, __ullong)
__INTEGER_ATOMIC(Add, add) __INTEGER_ATOMIC(Sub, sub) __INTEGER_ATOMIC(Exch, xchg)
__INTEGER_ATOMIC(Min, min) __INTEGER_ATOMIC(Max, max) __INTEGER_ATOMIC(And, and)
__INTEGER_ATOMIC(Or, or) __INTEGER_ATOMIC(Xor, xor)
__ATOMIC(Add, add, float) __ATOMIC(Add, add, double) __ATOMIC(Exch, xchg, float)
__ATOMIC(Min, min, __llong) __ATOMIC(Max, max, __llong)
__BUILTIN(T, atomic_inc_wrap)(T *, T);
__BUILTIN(T, atomic_dec_wrap)(T *, T);
__ATOMIC(Inc, inc_wrap, uint) __ATOMIC(Dec, dec_wrap, uint)
__BUILTIN(T, atomic_cmpxchg)(T *, T, T);
#define __SWAP(T)                                                                                  \
    __HELPER T atomicCAS(T *at, T old, T value) { return __cl_atomic_cmpxchg(at, old, value); }
__SWAP(int) __SWAP(uint) __SWAP(__ullong) __SWAP(ushort)

// A hint for the caches changes no result.
template <class T> struct __same { typedef T type; };
#define __HINTED_LOAD(name) template <class T> __HELPER T name(const T *at) { return *at; }
#define __HINTED_STORE(name)                                                                       \
    template <class T> __HELPER void name(T *at, typename __same<T>::type value) { *at = value; }
__HINTED_LOAD(__ldg) __HINTED_LOAD(__ldca) __HINTED_LOAD(__ldcs) __HINTED_LOAD(__ldlu)
__HINTED_LOAD(__ldcg) __HINTED_STORE(__stwb) __HINTED_STORE(__stcg) __HINTED_STORE(__stcs)
__HINTED_STORE(__stwt)

template <class... Values> __device__ int printf(const char *, Values...);
// This hides the source's alignment, so that the copy is not taken for a vector's.
__HELPER const void *__unaligned(const void *at) { return at; }
#define memcpy(to, from, ...) __builtin_memcpy(to, __unaligned(from), __VA_ARGS__)
#define memset __builtin_memset

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t,
    ::size_t, ::ptrdiff_t, ::uintptr_t, ::printf;
}
