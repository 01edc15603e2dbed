// None has a fault, and each gives the same bits on any GPU.

KERNEL(clamped_stencil) { out[i] = in[max(int(i) - 1, 0)] + in[i] + in[min(i + 1, N - 1)]; }
KERNEL(grid_stride_loop) { for (uint k = i; k < N - 3; k += gridDim.x * blockDim.x) out[k] = in[k + 3]; }
KERNEL(gather) { out[i] = in[in[i]]; }
KERNEL(pointer_past_the_end) { const uint *end = in + N; out[i] = end[-1 - int(i)]; }
KERNEL(vector_copy) { if (t < 16) ((uint4 *)out)[i - 48 * blockIdx.x] = ((const uint4 *)in)[t]; }
KERNEL(neighbouring_bytes)
{
    __shared__ __align__(4) unsigned char s[BLOCK];
    s[t] = in[i];
    __syncthreads();
    out[i] = ((uint *)s)[t / 4];
}
__constant__ uint weights[5] = {1, 4, 6, 4, 1};
KERNEL(constant_filter)
{
    uint sum = 0;
    for (uint k = 0; k < 5; k++)
        sum += i + k < N ? weights[k] * in[i + k] : 0;
    out[i] = sum;
}
KERNEL(insertion_sort_in_own_array)
{
    uint own[6];
    for (int k = 0; k < 6; k++) {
        int at = k;
        for (; at > 0 && own[at - 1] > in[(i + 41 * k) % N]; at--)
            own[at] = own[at - 1];
        own[at] = in[(i + 41 * k) % N];
    }
    out[i] = own[t % 6];
}
KERNEL(global_histogram) { out[i] = 0; atomicAdd(&zeros[in[i]], 1); }
KERNEL(shared_histogram)
{
    __shared__ uint bins[BLOCK];
    bins[t] = 0;
    __syncthreads();
    atomicAdd(&bins[in[i] % BLOCK], 1);
    __syncthreads();
    out[i] = bins[t];
}
KERNEL(tree_sum)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    for (uint gap = BLOCK / 2; gap; gap /= 2) {
        __syncthreads();
        if (t < gap)
            s[t] += s[t + gap];
    }
    __syncthreads();
    out[i] = s[0];
}
KERNEL(warp_sum_with_syncwarp)
{
    __shared__ uint s[BLOCK];
    uint sum = s[t] = in[i];
    for (uint gap = 16; gap; gap /= 2) {
        __syncwarp();
        sum += s[t ^ gap];
        __syncwarp();
        s[t] = sum;
    }
    out[i] = sum;
}
KERNEL(scan_in_two_buffers)
{
    __shared__ uint s[2][BLOCK];
    uint side = 0;
    s[0][t] = in[i];
    for (uint gap = 1; gap < BLOCK; gap *= 2, side ^= 1) {
        __syncthreads();
        s[side ^ 1][t] = s[side][t] + (t >= gap ? s[side][t - gap] : 0);
    }
    out[i] = s[side][t];
}
KERNEL(padded_transpose)
{
    __shared__ uint s[8][9];
    s[t / 8][t % 8] = in[i];
    __syncthreads();
    out[i] = s[t % 8][t / 8];
}
KERNEL(bitonic_sort)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    for (uint run = 2; run <= BLOCK; run *= 2)
        for (uint gap = run / 2; gap; gap /= 2) {
            __syncthreads();
            if (!(t & gap) && (s[t] > s[t + gap]) == !(t & run)) {
                const uint low = s[t];
                s[t] = s[t + gap];
                s[t + gap] = low;
            }
        }
    __syncthreads();
    out[i] = s[t];
}
KERNEL(half_warps_apart)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    __syncwarp(lane < 16 ? 0xffff : 0xffff0000);
    out[i] = s[t ^ 15];
}
KERNEL(tiles_apart)
{
    __shared__ uint s[BLOCK];
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    s[t] = in[i];
    tile.sync();
    out[i] = cg::reduce(tile, s[t ^ 5] * t, cg::plus<uint>());
}
KERNEL(syncwarp_in_both_branches)
{
    __shared__ uint s[BLOCK];
    if (t % 2) {
        s[t] = in[i];
        __syncwarp();
    } else {
        s[t] = 7;
        __syncwarp();
    }
    out[i] = s[t ^ 1];
}
KERNEL(shuffle_scan)
{
    uint sum = in[i];
    for (uint gap = 1; gap < 32; gap *= 2) {
        const uint before = __shfl_up_sync(ALL, sum, gap);
        sum += lane >= gap ? before : 0;
    }
    out[i] = sum;
}
KERNEL(narrow_shuffles)
{
    out[i] = __shfl_down_sync(ALL, in[i], 3, 8) + 256 * __shfl_xor_sync(ALL, in[i], 9, 8) +
             65536 * __shfl_sync(ALL, in[i], 21, 16);
}
KERNEL(shuffle_among_some)
{
    const uint mask = __ballot_sync(ALL, in[i] % 3);
    if (in[i] % 3)
        out[i] = __shfl_sync(mask, in[i], __ffs(mask) - 1) + __reduce_add_sync(mask, t);
}
KERNEL(compaction_by_ballot)
{
    const uint kept = __ballot_sync(ALL, in[i] > 100);
    if (in[i] > 100)
        out[i - lane + __popc(kept & ((1U << lane) - 1))] = in[i];
}
KERNEL(matching_values) { out[i] = __match_any_sync(ALL, in[i] % 5); }
KERNEL(counting_barrier) { out[i] = __syncthreads_count(in[i] % 2) + __syncthreads_or(t == 99); }
KERNEL(barrier_in_some_blocks)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    if (blockIdx.x % 2) {
        __syncthreads();
        out[i] = s[t ^ 63];
    }
}
KERNEL(second_warp_returns_early)
{
    __shared__ uint s[BLOCK];
    if (t >= 32)
        return;
    s[t] = in[i];
    __syncthreads();
    out[i] = s[t ^ 3];
}
KERNEL(scratch_set_before_use)
{
    unset[i] = in[i] + 1;
    __syncthreads();
    out[i] = unset[i ^ 63];
}
KERNEL(last_block_adds_up)
{
    if (t)
        return;
    unset[blockIdx.x] = in[i + 5];
    __threadfence();
    if (atomicAdd(zeros, 1) < gridDim.x - 1)
        return;
    __threadfence();
    out[0] = unset[0] + unset[1] + unset[2] + unset[3];
}
KERNEL(maximum_by_swapping)
{
    __shared__ uint most;
    if (t == 0)
        most = 0;
    __syncthreads();
    for (uint seen = 0, old; in[i] > seen; seen = old)
        if ((old = atomicCAS(&most, seen, in[i])) == seen)
            break;
    __syncthreads();
    out[i] = most;
}
KERNEL(pairs_of_halves)
{
    const half2 v = __float22half2_rn(make_float2(in[i] * 0.37f, in[i] * 41.0f));
    const half2 w = __hfma2(v, make_half2(__float2half(0.3f), __float2half(-2)), __lowhigh2highlow(v));
    out[i] = __half_as_ushort(__hmax(w.x, __hneg(v.y))) << 16 | __half_as_ushort(__shfl_xor_sync(ALL, w, 1).y);
}
KERNEL(bfloat_rounding)
{
    const __nv_bfloat16 x = __float2bfloat16(in[i] * 3.0f + 1);
    out[i] = __bfloat16_as_ushort(x) << 16 | __bfloat16_as_ushort(__hmul(x, x));
}
KERNEL(square_of_a_matrix)
{
    __shared__ __align__(32) half h[16][24];
    for (uint k = t; k < 256; k += BLOCK)
        h[k / 16][k % 16] = float(in[k]);
    __syncthreads();
    Sums sums;
    square(sums, h[0], 24);
    if (i < 32)
        wmma::store_matrix_sync((float *)out, sums, 16, wmma::mem_col_major);
}
KERNEL(elements_of_a_fragment)
{
    __shared__ __align__(32) half h[2][256];
    for (uint k = lane; k < 256; k += 32)
        h[t / 32][k] = float(in[k]);
    __syncwarp();
    Sums sums;
    square(sums, h[t / 32], 16);
    out[i] = sums.x[i / 32];
}
template <int M, int Columns, int K, class T, class Stored, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(const uint *in, uint *out, uint stride_a, uint stride_b)
{
    __shared__ __align__(32) Stored a[M * K], b[K * Columns];
    for (uint k = t; k < M * K; k += BLOCK)
        a[k] = Stored(float(in[k % N] % 100));
    for (uint k = t; k < K * Columns; k += BLOCK)
        b[k] = Stored(float(in[(3 * k + k / N) % N] % 9) - 4);
    __syncthreads();
    wmma::fragment<wmma::matrix_a, M, Columns, K, T, LayoutA> left;
    wmma::fragment<wmma::matrix_b, M, Columns, K, T, LayoutB> right;
    wmma::fragment<wmma::accumulator, M, Columns, K, Sum> sums;
    wmma::load_matrix_sync(left, a, stride_a);
    wmma::load_matrix_sync(right, b, stride_b);
    wmma::fill_fragment(sums, 5);
    wmma::mma_sync(sums, left, right, sums);
    if (i < 32)
        wmma::store_matrix_sync((Sum *)out, sums, Columns, wmma::mem_row_major);
}
using wmma::col_major, wmma::row_major;
KERNEL(tall_product) { multiply<32, 8, 16, half, half, float, col_major, col_major>(in, out, 32, 16); }
KERNEL(wide_product)
{
    multiply<8, 32, 16, nv_bfloat16, nv_bfloat16, float, row_major, row_major>(in, out, 16, 32);
}
KERNEL(tf32_product)
{
    multiply<16, 16, 8, wmma::precision::tf32, float, float, col_major, row_major>(in, out, 16, 16);
}
KERNEL(integer_product)
{
    multiply<16, 16, 16, signed char, signed char, int, row_major, col_major>(in, out, 16, 16);
}
