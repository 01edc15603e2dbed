// Each has one fault.

// Addresses
KERNEL(reads_one_past_the_end) { out[i] = in[i] + in[i + 1]; }
KERNEL(reads_before_the_start) { out[i] = in[int(i) - 1]; }
KERNEL(writes_one_past_the_end) { for (uint k = i; k <= N; k += N) out[k] = 1; }
KERNEL(gathers_too_far) { out[i] = in[in[i] + 32]; }
KERNEL(counts_past_the_last_bin) { atomicAdd(&zeros[in[i] + 16], 1); }
KERNEL(reads_a_vector_past_the_end) { out[i] = ((const uint4 *)in)[(i + 1) / 4].x; }
KERNEL(reads_a_misaligned_vector)
{
    const uint4 v = *(const uint4 *)(in + t);
    out[i] = v.x + v.y + v.z + v.w;
}
KERNEL(writes_a_misaligned_word) { *(uint *)((char *)zeros + 6 * (i / 2)) = 1; }
KERNEL(adds_to_a_misaligned_long) { atomicAdd((unsigned long long *)(zeros + 1), 1); }
KERNEL(follows_a_null_pointer) { out[i] = *(in[i] ? in : (const uint *)size_t(zeros[0])); }
KERNEL(writes_past_a_shared_array)
{
    __shared__ uint s[BLOCK];
    s[32 * t] = t;
    __syncthreads();
    out[i] = s[0];
}
KERNEL(reads_misaligned_shared_pairs)
{
    __shared__ __align__(8) uint s[BLOCK];
    s[t] = in[i];
    __syncthreads();
    const uint2 v = *(uint2 *)&s[t / 2];
    out[i] = v.x + v.y;
}
KERNEL(reads_past_an_own_array)
{
    uint own[8];
    for (uint k = 0; k < 8; k++)
        own[k] = in[k];
    out[i] = own[in[i] * 1000];
}
__device__ uint table[16];
KERNEL(reads_past_a_device_array) { out[i] = table[t % 17]; }
KERNEL(stores_a_matrix_past_the_end)
{
    Sums sums;
    wmma::fill_fragment(sums, 1.0f);
    if (i < 32)
        wmma::store_matrix_sync((float *)out + 16, sums, 16, wmma::mem_row_major);
}
KERNEL(loads_a_matrix_with_an_odd_stride)
{
    __shared__ __align__(32) half h[16 * 20];
    for (uint k = t; k < 16 * 20; k += BLOCK)
        h[k] = float(k % 5);
    __syncthreads();
    Sums sums;
    square(sums, h, 20);
    out[i] = sums.x[0];
}

// Races
KERNEL(reverses_with_no_barrier)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    out[i] = s[BLOCK - 1 - t];
}
KERNEL(reuses_a_tile_too_soon)
{
    __shared__ uint s[BLOCK];
    uint sum = 0;
    for (uint k = 0; k < N; k += BLOCK) {
        s[t] = in[k + t];
        __syncthreads();
        sum += s[(t + 33) % BLOCK];
    }
    out[i] = sum;
}
KERNEL(scans_in_place)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    for (uint gap = 1; gap < BLOCK; gap *= 2) {
        __syncthreads();
        if (t >= gap)
            s[t] += s[t - gap];
    }
    out[i] = s[t];
}
KERNEL(sums_a_warp_through_volatile)
{
    __shared__ volatile uint s[BLOCK];
    s[t] = in[i];
    __syncthreads();
    if (t < 32)
        for (uint gap = 32; gap; gap /= 2)
            s[t] += s[t + gap];
    out[i] = s[t];
}
KERNEL(counts_without_atomics)
{
    __shared__ uint bins[BLOCK];
    bins[t] = 0;
    __syncthreads();
    bins[in[i] % 8]++;
    __syncthreads();
    out[i] = bins[t];
}
KERNEL(clears_a_counter_too_late)
{
    __shared__ uint count;
    if (t == 0)
        count = 0;
    atomicAdd(&count, in[i]);
    __syncthreads();
    out[i] = count;
}
KERNEL(all_write_one_word)
{
    __shared__ uint last;
    last = in[i];
    __syncthreads();
    out[i] = last;
}
KERNEL(waits_only_for_its_warp)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    __syncwarp();
    out[i] = s[t ^ 32];
}
KERNEL(waits_only_for_half_a_warp)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    __syncwarp(lane < 16 ? 0xffff : 0xffff0000);
    out[i] = s[t ^ 16];
}
KERNEL(waits_only_for_its_tile)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    cg::tiled_partition<8>(cg::this_thread_block()).sync();
    out[i] = s[t ^ 8];
}
KERNEL(fences_instead_of_waiting)
{
    __shared__ uint s[BLOCK];
    s[t] = in[i];
    __threadfence_block();
    out[i] = s[(t + 40) % BLOCK];
}
KERNEL(overlaps_bytes_and_words)
{
    __shared__ uint s[BLOCK];
    s[t] = 0;
    __syncthreads();
    ((unsigned char *)s)[4 * t + 1] = in[i];
    out[i] = s[t ^ 33];
}
KERNEL(multiplies_before_the_tile_is_full)
{
    __shared__ __align__(32) half h[256];
    for (uint k = t; k < 256; k += BLOCK)
        h[k] = float(in[k] % 5);
    Sums sums;
    square(sums, h, 16);
    out[i] = sums.x[0];
}
KERNEL(reads_a_stored_matrix_too_soon)
{
    __shared__ __align__(32) float f[2][256];
    Sums sums;
    wmma::fill_fragment(sums, float(in[blockIdx.x]));
    wmma::store_matrix_sync(f[t / 32], sums, 16, wmma::mem_row_major);
    out[i] = f[t / 32][lane];
}
KERNEL(adds_to_a_total_without_atomics) { zeros[0] += in[i]; }
KERNEL(reads_another_blocks_result)
{
    zeros[i] = in[i];
    __syncthreads();
    out[i] = zeros[(i + BLOCK) % N];
}

// Unset values
KERNEL(adds_to_an_unset_array) { out[i] = unset[i] += in[i]; }
KERNEL(counts_in_unset_bins)
{
    atomicAdd(&unset[blockIdx.x], 1);
    __syncthreads();
    out[i] = unset[blockIdx.x];
}
KERNEL(sets_only_even_elements)
{
    if (t % 2 == 0)
        unset[i] = in[i];
    __syncthreads();
    out[i] = unset[i ^ 1];
}
KERNEL(branches_on_an_unset_flag)
{
    if (unset[blockIdx.x])
        out[i] = 1;
}
KERNEL(indexes_by_an_unset_value) { out[i] = in[unset[i] % N]; }
KERNEL(sets_half_of_each_word)
{
    ((unsigned short *)unset)[2 * i] = in[i];
    __syncthreads();
    out[i] = unset[i ^ 1];
}
KERNEL(passes_unset_values_through_shared)
{
    __shared__ uint s[BLOCK];
    s[t] = unset[i];
    __syncthreads();
    out[i] = s[t ^ 1];
}
KERNEL(multiplies_an_unset_matrix)
{
    Sums sums;
    square(sums, (const half *)unset, 16);
    out[i] = __float_as_uint(sums.x[3]);
}
KERNEL(reads_unset_shared_memory)
{
    __shared__ uint s[BLOCK];
    if (t < 60)
        s[t] = in[i];
    __syncthreads();
    out[i] = s[t ^ 7];
}

// Barriers and masks. None of these can hang a GPU.
KERNEL(waits_in_both_branches)
{
    if (in[i] % 2) {
        zeros[i] = 1;
        __syncthreads();
        out[i] = zeros[i ^ 1];
    } else {
        unset[i] = 2;
        __syncthreads();
        out[i] = in[i ^ 2] * 3;
    }
}
KERNEL(warps_wait_in_different_places)
{
    if (t < 32) {
        zeros[i] = 1;
        __syncthreads();
    } else {
        __syncthreads();
        out[i] = zeros[i - 32];
    }
}
KERNEL(waits_outside_its_own_mask)
{
    const uint mask = __ballot_sync(ALL, lane < 16);
    if (lane <= 16) {
        zeros[i] = 1;
        __syncwarp(mask);
        out[i] = in[i];
    }
}
KERNEL(waits_with_the_first_tiles_mask)
{
    zeros[i] = in[i];
    __syncwarp(0xff << zeros[i] / 251);
    out[i] = 1;
}
KERNEL(shuffles_outside_its_own_mask)
{
    const uint value = __shfl_sync(0xffff + zeros[0], in[i], 0);
    if (lane < 16)
        out[i] = value;
}
KERNEL(votes_outside_its_own_mask) { out[i] = __ballot_sync(0x7fffffff + zeros[0], in[i] > 99); }
KERNEL(shuffles_from_a_thread_that_has_returned)
{
    if (lane >= 20)
        return;
    out[i] = __shfl_down_sync(ALL, in[i], 4);
}
