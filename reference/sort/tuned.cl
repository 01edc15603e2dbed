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

// The lanes of this warp that hold the same digit, as bits.
#ifdef __NV_CL_C_VERSION
static inline uint peers_of(uint digit, __local uint *holders)
{
    uint peers = UINT_MAX;
#pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint agreeing;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0;"
                     "vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                     : "=r"(agreeing)
                     : "r"(digit & bit));
        peers &= agreeing;
    }
    return peers;
}
#else
static inline uint peers_of(uint digit, __local uint *holders)
{
    atomic_xchg(holders + digit, 0);
    WARP_BARRIER();
    atomic_or(holders + digit, 1U << get_local_id(0) % 32);
    WARP_BARRIER();
    return holders[digit];
}
#endif

// How many of the warp's keys so far have this digit. The first of the peers updates the count.
static inline uint rank_in_warp(uint digit, __local uint *seen, __local uint *holders)
{
    const uint peers = peers_of(digit, holders), earlier = seen[digit];
    const uint peers_before = popcount(peers & ((1U << get_local_id(0) % 32) - 1));
    WARP_BARRIER();
    if (peers_before == 0)
        seen[digit] = earlier + popcount(peers);
    WARP_BARRIER();
    return earlier + peers_before;
}

// Each tile is sorted by the digit in local memory first, so that its writes come in runs.
KERNEL move_keys(__global const uint *restrict keys, __global uint *restrict moved,
                 __global const uint *counts, __global const uint *bands,
                 __global const uint *totals, uint n, uint shift)
{
    __local uint seen[WARPS][DIGITS], tile[TILE], shifts[DIGITS], partial[DIGITS];
    const uint item = get_local_id(0), warp = item / 32;
    const uint start = get_group_id(0) * TILE, count = min(n - start, (uint)TILE);
    uint held[ITEM_KEYS], ranks[ITEM_KEYS];
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++) {
        const uint at = (warp * ITEM_KEYS + i) * 32 + item % 32;
        held[i] = at < count ? (keys + start)[at] : UINT_MAX;
    }
    const uint place = first_place(counts, bands, totals, partial);
    // Until the keys are ranked, the tile's memory serves as peers_of's holders.
#pragma unroll
    for (uint other = 0; other < WARPS; other++)
        seen[other][item] = tile[other * DIGITS + item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++)
        ranks[i] = rank_in_warp(DIGIT(held[i]), seen[warp], tile + warp * DIGITS);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint total = 0;
#pragma unroll
    for (uint other = 0; other < WARPS; other++)
        total += seen[other][item];
    uint in_tile = sum_before(total, partial);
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
        tile[seen[warp][DIGIT(held[i])] + ranks[i]] = held[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEM_KEYS; i++) {
        const uint at = i * DIGITS + item, key = tile[at];
        if (at < count)
            moved[shifts[DIGIT(key)] + at] = key;
    }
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
