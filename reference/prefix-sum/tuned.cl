// Elements: uint int
// One pass over memory. A group publishes its tile's total, then walks back over the earlier tiles'
// until it meets one that already knows its prefix ("decoupled look-back"). Tiles are handed out by
// a counter, so every tile that is waited for belongs to a group that is already running.
#if GPU
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// A tile's state shares a word with its value, so that one access carries both.
#define TOTAL_KNOWN (1UL << 32)
#define PREFIX_KNOWN (2UL << 32)

// The counter comes first, so that one fill clears both it and the states. Each state has a sector
// to itself, or its writer would queue behind those who poll its neighbours.
#define STATE(tile) (states + ((tile) + 1) * SPREAD)

#ifdef __NV_CL_C_VERSION

static inline uint from_lane(uint value, uint lane, __local uint *exchange)
{
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

static inline uint lanes_where(uint condition)
{
    uint lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(lanes)
                 : "r"(condition));
    return lanes;
}

// The first warp looks at 32 tiles at a time.
#define LOOKERS 32
static inline uint look_back(volatile __global ulong *states, int tile, uint total)
{
    const uint lane = get_local_id(0);
    if (lane == 0)
        *STATE(tile) = TOTAL_KNOWN | total;
    uint before = 0, known = 0;
    for (int other = tile - 1 - lane; !known; other -= 32) {
        ulong state;
        do
            state = other >= 0 ? *STATE(other) : PREFIX_KNOWN;
        while (lanes_where(state < TOTAL_KNOWN));
        known = lanes_where(state >= PREFIX_KNOWN);
        if ((known & ((1U << lane) - 1)) == 0)
            before += (uint)state;
    }
    for (uint reach = 16; reach > 0; reach /= 2)
        before += from_lane(before, lane ^ reach, 0);
    if (lane == 0)
        *STATE(tile) = PREFIX_KNOWN | (before + total);
    return before;
}

#else

#define LOOKERS 1
static uint look_back(volatile __global ulong *states, int tile, uint total)
{
    atom_xchg(STATE(tile), TOTAL_KNOWN | total);
    uint before = 0;
    ulong state = 0;
    for (int other = tile - 1; other >= 0 && state < PREFIX_KNOWN; other--) {
        do
            state = atom_add(STATE(other), 0);
        while (state < TOTAL_KNOWN);
        before += (uint)state;
    }
    atom_xchg(STATE(tile), PREFIX_KNOWN | (before + total));
    return before;
}

// The whole group must call this together.
static uint from_lane(uint value, uint lane, __local uint *exchange)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    exchange[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return exchange[get_local_id(0) / 32 * 32 + lane % 32];
}
#endif

static inline uint scan_warp(uint value, __local uint *exchange)
{
    const uint lane = get_local_id(0) % 32;
#pragma unroll
    for (uint reach = 1; reach < 32; reach *= 2) {
        const uint other = from_lane(value, lane - reach, exchange);
        value += lane >= reach ? other : 0;
    }
    return value;
}

static inline uint4 load_four(__global const uint *restrict values, size_t i, uint n, bool whole)
{
    if (whole)
        return *(__global const uint4 *)(values + i);
    return (uint4)(i < n ? values[i] : 0, i + 1 < n ? values[i + 1] : 0,
                   i + 2 < n ? values[i + 2] : 0, i + 3 < n ? values[i + 3] : 0);
}

static inline void store_four(uint4 four, __global uint *sums, size_t i, uint n, bool whole)
{
    if (whole) {
        *(__global uint4 *)(sums + i) = four;
        return;
    }
    const uint each[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (uint j = 0; j < 4; j++)
        if (i + j < n)
            sums[i + j] = each[j];
}

#define VECTORS (SPAN / GROUP / 4)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
scan(__global const uint *restrict values, __global uint *restrict sums, __global ulong *states,
     uint n)
{
    __local uint exchange[GROUP], warp_totals[GROUP / 32], ticket, tile_prefix;
    const uint item = get_local_id(0), warp = item / 32;
    if (item == 0)
        ticket = atomic_inc((__global uint *)states);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint tile = ticket;
    const size_t first = (size_t)tile * SPAN + warp * VECTORS * 128 + item % 32 * 4;
    const bool whole = (size_t)(tile + 1) * SPAN <= n;

    uint4 held[VECTORS];
    if (whole) {
#pragma unroll
        for (uint i = 0; i < VECTORS; i++)
            held[i] = load_four(values, first + i * 128, n, true);
    } else {
#pragma unroll
        for (uint i = 0; i < VECTORS; i++)
            held[i] = load_four(values, first + i * 128, n, false);
    }
    uint carry = 0;
#pragma unroll
    for (uint i = 0; i < VECTORS; i++) {
        const uint4 v = held[i];
        const uint4 own = (uint4)(v.x, v.x + v.y, v.x + v.y + v.z, v.x + v.y + v.z + v.w);
        const uint through = scan_warp(own.w, exchange);
        held[i] = own + (carry + through - own.w);
        carry += from_lane(through, 31, exchange);
    }
    if (item % 32 == 0)
        warp_totals[warp] = carry;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint before = 0, total = 0;
#pragma unroll
    for (uint other = 0; other < GROUP / 32; other++) {
        before += other < warp ? warp_totals[other] : 0;
        total += warp_totals[other];
    }
    if (item < LOOKERS) {
        const uint prefix = look_back(states, tile, total);
        if (item == 0)
            tile_prefix = prefix;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    before += tile_prefix;
#pragma unroll
    for (uint i = 0; i < VECTORS; i++)
        store_four(held[i] + before, sums, first + i * 128, n, whole);
}

#else

// A CPU's thread can be put to sleep while others wait for it, so here there are two passes.
__kernel void sum_tiles(__global const uint8 *values, __global uint *totals)
{
    uint8 sums = 0;
    for (size_t i = 0; i < SPAN / 8; i++)
        sums += values[get_global_id(0) * (SPAN / 8) + i];
    const uint4 four = sums.lo + sums.hi;
    totals[get_global_id(0)] = four.x + four.y + four.z + four.w;
}

__kernel void scan(__global const uint *values, __global uint *sums, __global const uint *totals,
                   uint n)
{
    const size_t first = get_global_id(0) * SPAN, end = min(first + SPAN, (size_t)n);
    const size_t vectors_end = end / 8 * 8;
    uint8 carry = 0;
    for (size_t tile = 0; tile < get_global_id(0); tile++)
        carry += totals[tile];

    const uint8 zero = 0;
    for (size_t i = first; i < vectors_end; i += 8) {
        uint8 v = *(__global const uint8 *)(values + i);
        v += __builtin_shufflevector(v, zero, 8, 0, 1, 2, 8, 4, 5, 6);
        v += __builtin_shufflevector(v, zero, 8, 8, 0, 1, 8, 8, 4, 5);
        v += __builtin_shufflevector(v, zero, 8, 8, 8, 8, 3, 3, 3, 3);
        __builtin_nontemporal_store(v + carry, (__global uint8 *)(sums + i));
        carry += v.s7;
    }
    uint sum = carry.s0;
    for (size_t i = vectors_end; i < end; i++)
        sums[i] = sum += values[i];
}

#endif
