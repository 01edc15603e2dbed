// Elements: uint
// A radix sort, eight bits a pass. Each group owns `span` keys: it counts their digits, the counts
// become places, and it moves its keys there in order. counts holds a row of digits for each group.
#define DIGITS 256
#define DIGIT(key) ((key) >> shift & (DIGITS - 1))

#if GPU

// A group has one work-item for each digit.
#define KERNEL __kernel __attribute__((reqd_work_group_size(DIGITS, 1, 1))) void
#define WARPS (DIGITS / 32)
#define TILE (DIGITS * ITEM_KEYS)

#ifdef __NV_CL_C_VERSION
#define WARP_BARRIER() asm volatile("bar.warp.sync -1;" ::: "memory")
#define MENDS_ORDER
#else
#define WARP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// The sum of the values of the work-items before this one.
static inline uint sum_before(uint value, __local uint *partial)
{
    const uint item = get_local_id(0);
    uint sum = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[item] = sum;
#pragma unroll
    for (uint reach = 1; reach < 32; reach *= 2) {
        WARP_BARRIER();
        sum += item % 32 >= reach ? partial[item - reach] : 0;
        WARP_BARRIER();
        partial[item] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint warp = 0; warp < item / 32; warp++)
        sum += partial[warp * 32 + 31];
    return sum - value;
}

KERNEL count_digits(__global const uint *restrict keys, __global uint *counts, uint n, uint span,
                    uint shift)
{
    __local uint seen[DIGITS];
    const uint item = get_local_id(0);
    const size_t first = get_group_id(0) * span, end = min(first + span, (size_t)n);
    seen[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (size_t i = first / 4 + item; i < end / 4; i += DIGITS) {
        const uint4 digits = DIGIT(((__global const uint4 *)keys)[i]);
        atomic_inc(seen + digits.x);
        atomic_inc(seen + digits.y);
        atomic_inc(seen + digits.z);
        atomic_inc(seen + digits.w);
    }
    if (item < end % 4)
        atomic_inc(seen + DIGIT(keys[end - 1 - item]));
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[get_global_id(0)] = seen[item];
}

// Scans the counts within each band of BAND groups, and leaves the band's total. A second launch
// scans those in turn.
KERNEL scan_counts(__global uint *restrict counts, __global uint *restrict totals, uint groups)
{
    const uint digit = get_local_id(0), first = get_group_id(0) * BAND;
    uint held[BAND], sum = 0;
#pragma unroll
    for (uint i = 0; i < BAND; i++)
        held[i] = first + i < groups ? counts[(first + i) * DIGITS + digit] : 0;
#pragma unroll
    for (uint i = 0; i < BAND; i++) {
        if (first + i < groups)
            counts[(first + i) * DIGITS + digit] = sum;
        sum += held[i];
    }
    totals[get_global_id(0)] = sum;
}

// Where the group's first key with this work-item's digit goes.
static inline uint first_place(__global const uint *counts, __global const uint *bands,
                               __global const uint *totals, __local uint *partial)
{
    const uint digit = get_local_id(0), band = get_group_id(0) / BAND;
    uint place = counts[get_global_id(0)] + bands[band * DIGITS + digit], total = 0;
    for (uint i = 0; i * BAND * BAND < get_num_groups(0); i++) {
        const uint count = totals[i * DIGITS + digit];
        place += i < band / BAND ? count : 0;
        total += count;
    }
    return place + sum_before(total, partial);
}

// A key's place in its tile takes two steps. rank_in_warp counts the key in its warp's row of
// `seen`. Once that row says where the warp's keys of each digit start, place_in_tile finds it.
#ifdef MENDS_ORDER

// This keeps equal digits in order only if the lanes' atomics are served in order. An H100 does so,
// but nothing promises it, so move_keys checks the order and mends it.
static inline uint rank_in_warp(uint digit, bool exists, __local uint *seen, __local uint *holders)
{
    if (exists)
        atomic_inc(seen + digit);
    return 0;
}

static inline uint place_in_tile(uint digit, uint rank, __local uint *seen)
{
    return atomic_inc(seen + digit);
}

#else

// holders[digit] gathers the lanes that hold the digit, as bits. The first of them counts them all.
static inline uint rank_in_warp(uint digit, bool exists, __local uint *seen, __local uint *holders)
{
    const uint lane = 1U << get_local_id(0) % 32;
    atomic_or(holders + digit, exists ? lane : 0);
    WARP_BARRIER();
    const uint peers = holders[digit], earlier = seen[digit];
    WARP_BARRIER();
    if ((peers & -peers) == lane) {
        seen[digit] = earlier + popcount(peers);
        holders[digit] = 0;
    }
    WARP_BARRIER();
    return earlier + popcount(peers & (lane - 1));
}

static inline uint place_in_tile(uint digit, uint rank, __local uint *seen)
{
    return seen[digit] + rank;
}

#endif

// Compares this pass's digit, and then those of the earlier passes.
#define OUT_OF_ORDER(left, right) ((left) << (24 - shift) > (right) << (24 - shift))

// Writes each key of the tile to its place. Returns whether this work-item's keys were in order.
static inline bool write_tile(__local const uint *tile, __local const uint *shifts,
                              __global uint *restrict moved, uint count, uint shift)
{
    bool failed = false;
#pragma unroll 4
    for (uint at = get_local_id(0); at < count; at += DIGITS) {
        const uint key = tile[at];
        moved[shifts[DIGIT(key)] + at] = key;
        failed |= OUT_OF_ORDER(tile[max(at, 1U) - 1], key);
    }
    return !failed;
}

// One round of an odd-even sort.
static inline void swap_neighbours(__local uint *tile, uint count, uint round, uint shift)
{
    for (uint at = 2 * get_local_id(0) + round % 2; at + 1 < count; at += 2 * DIGITS) {
        const uint left = tile[at], right = tile[at + 1];
        if (OUT_OF_ORDER(left, right)) {
            tile[at] = right;
            tile[at + 1] = left;
        }
    }
}

// Each tile is sorted by the digit in local memory first, so that its writes come in runs.
KERNEL move_keys(__global const uint *restrict keys, __global uint *restrict moved,
                 __global const uint *counts, __global const uint *bands,
                 __global const uint *totals, uint n, uint shift)
{
    __local uint seen[WARPS][DIGITS], tile[TILE], shifts[DIGITS], failed_round;
    const uint item = get_local_id(0), warp = item / 32;
    const uint start = (uint)get_group_id(0) * TILE, count = min(n - start, (uint)TILE);
    const uint first = warp * ITEM_KEYS * 32 + item % 32;
    uint held[ITEM_KEYS], ranks[ITEM_KEYS];
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++)
        held[i] = first + i * 32 < count ? (keys + start + first)[i * 32] : 0;
#pragma unroll
    for (uint other = 0; other < WARPS; other++)
        seen[other][item] = 0;
    if (item == 0)
        failed_round = 0;
        // Until it is filled, the tile has the partial sums in its first row and the holders below.
#ifndef MENDS_ORDER
    for (uint other = 0; other < WARPS; other++)
        tile[(1 + other) * DIGITS + item] = 0;
#endif
    const uint place = first_place(counts, bands, totals, tile);
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++)
        ranks[i] = rank_in_warp(DIGIT(held[i]), first + i * 32 < count, seen[warp],
                                tile + (1 + warp) * DIGITS);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint total = 0;
#pragma unroll
    for (uint other = 0; other < WARPS; other++)
        total += seen[other][item];
    uint in_tile = sum_before(total, tile);
    shifts[item] = place - in_tile;
#pragma unroll
    for (uint other = 0; other < WARPS; other++) {
        const uint warp_count = seen[other][item];
        seen[other][item] = in_tile;
        in_tile += warp_count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++)
        if (first + i * 32 < count)
            tile[place_in_tile(DIGIT(held[i]), ranks[i], seen[warp])] = held[i];

#ifdef MENDS_ORDER
    for (uint round = 1;; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!write_tile(tile, shifts, moved, count, shift))
            atomic_xchg(&failed_round, round);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (failed_round != round)
            return;
        swap_neighbours(tile, count, round, shift);
    }
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    write_tile(tile, shifts, moved, count, shift);
#endif
}

#else

__kernel void count_digits(__global const uint *keys, __global uint *counts, uint n, uint span,
                           uint shift)
{
    const size_t first = get_global_id(0) * span, end = min(first + span, (size_t)n);
    uint seen[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++)
        seen[digit] = 0;
#pragma unroll 4
    for (size_t i = first; i < end; i++)
        seen[DIGIT(keys[i])]++;
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[get_global_id(0) * DIGITS + digit] = seen[digit];
}

// There are few groups, so each adds up the counts for itself.
__kernel void move_keys(__global const uint *keys, __global uint *moved,
                        __global const uint *counts, uint n, uint span, uint shift)
{
    const size_t own = get_global_id(0), groups = get_global_size(0);
    uint places[DIGITS], sum = 0;
    for (uint digit = 0; digit < DIGITS; digit++)
        for (size_t group = 0; group < groups; group++) {
            if (group == own)
                places[digit] = sum;
            sum += counts[group * DIGITS + digit];
        }
    const size_t end = min((own + 1) * span, (size_t)n);
#pragma unroll 4
    for (size_t i = own * span; i < end; i++) {
        const uint key = keys[i];
        moved[places[DIGIT(key)]++] = key;
    }
}

#endif
