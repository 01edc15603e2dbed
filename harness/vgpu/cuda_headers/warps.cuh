// What a warp's threads do together, and cooperative groups. Each __cl_masked function waits for
// the threads that its last argument names.
__device__ uint __cl_get_sub_group_local_id();
__device__ uint __cl_get_local_linear_id();
__device__ uint __cl_sub_group_ballot(int holds);
__device__ void __cl_masked_barrier(uint flags, uint mask);
__device__ uint __cl_masked_ballot(int holds, uint mask);
__BUILTIN(T, masked_shuffle)(T value, uint lane, uint mask);

__HELPER uint __lane() { return __cl_get_sub_group_local_id(); }
__HELPER uint __activemask() { return __cl_sub_group_ballot(1); }
__HELPER void __syncwarp(uint mask = ~0U) { __cl_masked_barrier(3, mask); }
__HELPER uint __ballot_sync(uint mask, int holds) { return __cl_masked_ballot(holds, mask) & mask; }
__HELPER int __any_sync(uint mask, int holds) { return __ballot_sync(mask, holds) != 0; }
__HELPER int __all_sync(uint mask, int holds) { return !__any_sync(mask, !holds); }

// Products stand in for branches here, since a branch would count as the student's divergence.
__HELPER uint __lane_or_own(uint lane, bool is_inside)
{
    return __lane() + is_inside * (lane - __lane());
}
#define __SHUFFLE(name, lane)                                                                      \
    template <class T> __HELPER auto name(uint mask, T value, uint by, int width = 32)             \
        -> decltype(+value)                                                                        \
    {                                                                                              \
        const uint place = __lane() & (width - 1), first = __lane() - place;                       \
        return __cl_masked_shuffle(+value, lane, mask);                                            \
    }
__SHUFFLE(__shfl_sync, first + (by & (width - 1)))
__SHUFFLE(__shfl_up_sync, __lane_or_own(__lane() - by % 32, by % 32 <= place))
__SHUFFLE(__shfl_down_sync, __lane_or_own(__lane() + by % 32, place + by % 32 < width))
__SHUFFLE(__shfl_xor_sync, __lane_or_own(__lane() ^ by % 32, (__lane() ^ by % 32) < first + width))

#define __REDUCTION(name, T)                                                                       \
    __HELPER T __reduce_##name##_sync(uint mask, T value)                                          \
    {                                                                                              \
        return __cl_masked_reduce_##name(value, mask);                                             \
    }
#define __REDUCTIONS(name)                                                                         \
    __BUILTIN(T, masked_reduce_##name)(T, uint);                                                   \
    __REDUCTION(name, int) __REDUCTION(name, uint)
__REDUCTIONS(add) __REDUCTIONS(min) __REDUCTIONS(max) __REDUCTIONS(and) __REDUCTIONS(or)
__REDUCTIONS(xor)

template <class T> __HELPER uint __match_any_sync(uint mask, T value)
{
    uint own = 0;
    for (uint left = __ballot_sync(mask, 1); left;) {
        const bool is_equal = value == __shfl_sync(mask, value, __ffs(left) - 1);
        const uint equal = __ballot_sync(mask, is_equal) | (left & -left);
        own |= is_equal * equal;
        left &= ~equal;
    }
    return own;
}

namespace cooperative_groups {
#define __GROUP_SIZE(count)                                                                        \
    __HELPER uint size() const { return count; }                                                   \
    __HELPER uint num_threads() const { return count; }

// Their one member spares copies of single bytes, which would slow down every check.
struct thread_block {
    int __unused = 0;
    __GROUP_SIZE(blockDim.x * blockDim.y * blockDim.z)
    __HELPER void sync() const { __syncthreads(); }
    __HELPER uint thread_rank() const { return __cl_get_local_linear_id(); }
    __HELPER dim3 thread_index() const { return threadIdx; }
    __HELPER dim3 group_index() const { return blockIdx; }
    __HELPER dim3 group_dim() const { return blockDim; }
    __HELPER dim3 dim_threads() const { return blockDim; }
};
__HELPER thread_block this_thread_block() { return {}; }

#define __TILE_SHUFFLE(name)                                                                       \
    template <class T> __HELPER T name(T value, uint by) const                                     \
    {                                                                                              \
        return __##name##_sync(__mask(), value, by, Size);                                         \
    }
template <uint Size, class Parent = void> struct thread_block_tile {
    int __unused = 0;
    static __HELPER uint __mask() { return ~0U >> (32 - Size) << (__lane() & -Size); }
    static __HELPER constexpr uint size() { return Size; }
    static __HELPER constexpr uint num_threads() { return Size; }
    __HELPER void sync() const { __syncwarp(__mask()); }
    __HELPER uint thread_rank() const { return __lane() % Size; }
    __HELPER uint meta_group_rank() const { return __cl_get_local_linear_id() / Size; }
    __HELPER uint meta_group_size() const { return (thread_block().size() + Size - 1) / Size; }
    __HELPER uint ballot(int holds) const
    {
        return __ballot_sync(__mask(), holds) >> (__lane() & -Size);
    }
    __HELPER int any(int holds) const { return __any_sync(__mask(), holds); }
    __HELPER int all(int holds) const { return __all_sync(__mask(), holds); }
    __TILE_SHUFFLE(shfl) __TILE_SHUFFLE(shfl_up) __TILE_SHUFFLE(shfl_down) __TILE_SHUFFLE(shfl_xor)
};
template <uint Size> __HELPER thread_block_tile<Size> tiled_partition(const thread_block &)
{
    return {};
}
template <uint Size> requires(Size > 32) __LACKED("a tile of more than 32 threads")
__device__ thread_block_tile<Size> tiled_partition(const thread_block &);
template <uint Size, uint Larger>
__LACKED("a tile of a tile") __device__ thread_block_tile<Size> tiled_partition(const thread_block_tile<Larger> &);
template <class Group> __HELPER void sync(const Group &group) { group.sync(); }

#define __COMBINER(name, value)                                                                    \
    template <class T> struct name {                                                               \
        int __unused = 0;                                                                          \
        __HELPER T operator()(T a, T b) const { return value; }                                    \
    };
__COMBINER(plus, a + b) __COMBINER(less, min(a, b)) __COMBINER(greater, max(a, b))
__COMBINER(bit_and, a & b) __COMBINER(bit_or, a | b) __COMBINER(bit_xor, a ^ b)

template <uint Size, class T, class Combine>
__HELPER T reduce(const thread_block_tile<Size> &tile, T value, Combine combine)
{
    for (uint gap = Size / 2; gap; gap /= 2)
        value = combine(value, tile.shfl_xor(value, gap));
    return value;
}
template <uint Size, class T, class Combine = plus<T>>
__HELPER T inclusive_scan(const thread_block_tile<Size> &tile, T value, Combine combine = {})
{
    for (uint gap = 1; gap < Size; gap *= 2) {
        const T combined = combine(tile.shfl_up(value, gap), value);
        value = tile.thread_rank() >= gap ? combined : value;
    }
    return value;
}
template <uint Size, class T, class Combine = plus<T>>
__HELPER T exclusive_scan(const thread_block_tile<Size> &tile, T value, Combine combine = {})
{
    const T before = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
    return tile.thread_rank() ? before : T();
}
} // namespace cooperative_groups
