// WMMA: a warp's matrices, and their product. matrix.h says which thread holds which element.
// Every function but fill_fragment waits for the whole warp.
#if __WITH_nvcuda
__device__ void __cl_sub_group_barrier(uint flags);
template <class A, class B, class C>
__device__ C __cl_matrix_multiply(A, B, C, uint rows_and_depth, uint element_and_layouts);

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32; }

__HELPER float __float_to_tf32(float x)
{
    return __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffU);
}

// `kind` is a MatrixElement. `Sum` is the widest accumulator that the type can have.
template <class T> struct __element;
#define __ELEMENT(T, Held, Raw, Total, number, count)                                              \
    template <> struct __element<T> {                                                              \
        typedef Held Stored;                                                                       \
        typedef Raw Bits;                                                                          \
        typedef Total Sum;                                                                         \
        static constexpr int kind = number, depth = count;                                         \
    };
__ELEMENT(half, half, ushort, float, 0, 16)
#if __WITH_bfloat16
__ELEMENT(nv_bfloat16, nv_bfloat16, ushort, float, 1, 16)
#endif
__ELEMENT(precision::tf32, float, uint, float, 2, 8) __ELEMENT(signed char, signed char, uchar, int, 3, 16)
__ELEMENT(uchar, uchar, uchar, int, 4, 16)

template <class T, int Count, int Alignment = (Count * sizeof(T) < 16 ? Count * sizeof(T) : 16)>
struct __vector { typedef T type __attribute__((ext_vector_type(Count), aligned(Alignment))); };

template <int M, int N, int K>
constexpr bool __is_shape = K == 16 ? M * N == 256 && M >= 8 && N >= 8 : M == 16 && N == 16 && K == 8;

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment;

template <class T, int Count> struct __align__(16) __fragment {
    typedef T element_type, storage_element_type;
    enum { num_elements = Count, num_storage_elements = Count };
    T x[Count];
};

// NVIDIA's fragments of halves have 16 elements in every shape, and code may count on that.
template <class Use, int M, int N, int K, class T, class Layout>
    requires(__is_shape<M, N, K> && K == __element<T>::depth && !__is_same(Use, accumulator) &&
             (__is_same(Layout, row_major) || __is_same(Layout, col_major)))
struct fragment<Use, M, N, K, T, Layout>
    : __fragment<typename __element<T>::Stored,
                 __is_same(T, half) ? 16 : (__is_same(Use, matrix_a) ? M : N) * K / 32> {
    static constexpr int __side = __is_same(Use, matrix_a) ? M : N, __count = __side * K / 32;
    static constexpr bool __by_rows = __is_same(Layout, row_major);
    static constexpr int __lines = __by_rows == __is_same(Use, matrix_a) ? __side : K;
    typedef typename __vector<typename __element<T>::Bits, __count>::type __Parts;
};

template <int M, int N, int K, class T>
    requires(__is_shape<M, N, K> && (__is_same(T, float) || __is_same(T, half) || __is_same(T, int)))
struct fragment<accumulator, M, N, K, T> : __fragment<T, 8> {};

template <class Use, class Layout> struct fragment<Use, 8, 8, 4, double, Layout> : __fragment<double, 2> {
    __LACKED("WMMA on doubles") __device__ fragment();
};

// Written out, since a loop's branches would count as the student's.
#define __FOUR_TIMES(step) step(0), step(1), step(2), step(3)
#define __EIGHT_TIMES(step) __FOUR_TIMES(step), step(4), step(5), step(6), step(7)

template <class T, int Count>
__HELPER void fill_fragment(__fragment<T, Count> &to, const typename __same<T>::type &value)
{
    if constexpr (sizeof(T) == 2)
        *(typename __vector<ushort, Count>::type *)to.x = value.__bits;
    else
        *(typename __vector<T, Count>::type *)to.x = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
__HELPER void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &to,
                               const typename __element<T>::Stored *from, uint stride)
{
    typedef fragment<Use, M, N, K, T, Layout> Own;
    __cl_sub_group_barrier(3);
    *(typename Own::__Parts *)to.x = *(const typename Own::__Parts *)(
        from + size_t(__lane() % Own::__lines) * stride + __lane() / Own::__lines * Own::__count);
}

// A thread has two neighbours of a row in each block of 8 x 8. They move as one where they can.
template <int M, bool Stores, class T>
__HELPER void __move_pair(T *own, T *matrix, size_t stride, layout_t layout, uint block)
{
    const uint row = block % (M / 8) * 8 + __lane() / 4, column = block / (M / 8) * 8 + __lane() % 4 * 2;
    typedef typename __vector<T, 2>::type Pair;
    if (layout == mem_row_major) {
        Pair *const at = (Pair *)(matrix + row * stride + column);
        *(Stores ? at : (Pair *)own) = *(Stores ? (Pair *)own : at);
    } else {
        T *const at = matrix + column * stride + row;
        *(Stores ? at : own) = *(Stores ? own : at);
        *(Stores ? at + stride : own + 1) = *(Stores ? own + 1 : at + stride);
    }
}

template <int M, bool Stores, class T>
__HELPER void __move_sums(const T *own, const T *matrix, uint stride, layout_t layout)
{
    __cl_sub_group_barrier(3);
#define __MOVE_AS(Bits, block) __move_pair<M, Stores>((Bits *)own + 2 * block, (Bits *)matrix, stride, layout, block)
#define __MOVE_SHORTS(block) __MOVE_AS(ushort, block)
#define __MOVE_WORDS(block) __MOVE_AS(T, block)
    if constexpr (sizeof(T) == 2)
        __FOUR_TIMES(__MOVE_SHORTS);
    else
        __FOUR_TIMES(__MOVE_WORDS);
}

template <int M, int N, int K, class T>
__HELPER void load_matrix_sync(fragment<accumulator, M, N, K, T> &to, const T *from, uint stride,
                               layout_t layout)
{
    __move_sums<M, false>(to.x, from, stride, layout);
}

template <int M, int N, int K, class T>
__HELPER void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &from, uint stride,
                                layout_t layout)
{
    __move_sums<M, true>(from.x, to, stride, layout);
}

template <int M, int N, int K, class T, class D, class C, class LayoutA, class LayoutB>
    requires(__is_same(T, half) ? !__is_same(C, int) && !__is_same(D, int)
                                : __is_same(C, D) && __is_same(C, typename __element<T>::Sum))
__HELPER void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                       const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                       const fragment<accumulator, M, N, K, C> &c, bool saturates = false)
{
    typedef fragment<matrix_a, M, N, K, T, LayoutA> A;
    typedef fragment<matrix_b, M, N, K, T, LayoutB> B;
    typedef typename __element<T>::Sum Sum;
    typedef typename __vector<Sum, 8>::type Sums;
#define __WIDENED(i) Sum(c.x[i])
#define __NARROWED(i) d.x[i] = sums[i]
    const Sums sums = __cl_matrix_multiply(
        *(const typename A::__Parts *)a.x, *(const typename B::__Parts *)b.x, Sums{__EIGHT_TIMES(__WIDENED)},
        M << 8 | K, __element<T>::kind << 8 | B::__by_rows << 1 | A::__by_rows);
    __EIGHT_TIMES(__NARROWED);
}
} // namespace nvcuda::wmma
#endif
