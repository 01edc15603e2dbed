// Elements: uint int
// Each group adds up SPAN values into one of the partial sums, and one more group adds up those.
// Unlike an atomic total, this needs no clearing first.
#if GPU

static inline void fold(uint own, __local uint *scratch, __global uint *result)
{
    const uint item = get_local_id(0);
    scratch[item] = own;
    for (uint live = GROUP / 2; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < live)
            scratch[item] += scratch[item + live];
    }
    if (item == 0)
        *result = scratch[0];
}

__kernel void sum_spans(__global const uint *restrict values, __global uint *partials, uint n)
{
    __local uint scratch[GROUP];
    const size_t first = get_group_id(0) * SPAN;
    uint own = 0;
    if (first + SPAN <= n) {
#pragma unroll 16
        for (uint i = 0; i < SPAN / 4; i += GROUP) {
            const uint4 four = ((__global const uint4 *)(values + first))[i + get_local_id(0)];
            own += four.x + four.y + four.z + four.w;
        }
    } else {
#pragma unroll 8
        for (size_t i = first + get_local_id(0); i < n; i += GROUP)
            own += values[i];
    }
    fold(own, scratch, partials + get_group_id(0));
}

__kernel void sum_partials(__global const uint *restrict partials, __global uint *total, uint n)
{
    __local uint scratch[GROUP];
    uint own = 0;
#pragma unroll 8
    for (uint i = get_local_id(0); i < n; i += GROUP)
        own += partials[i];
    fold(own, scratch, total);
}

#else

// Several streams keep more of the CPU's prefetches in flight than one.
#define STREAM (SPAN / STREAMS)

__kernel void sum_spans(__global const uint *values, __global uint *partials, uint n)
{
    const size_t first = get_global_id(0) * SPAN;
    uint own = 0;
    if (first + SPAN <= n) {
        uint16 sums = 0;
        for (size_t i = first; i < first + STREAM; i += 16)
#pragma unroll
            for (uint stream = 0; stream < STREAMS; stream++)
                sums += *(__global const uint16 *)(values + i + stream * STREAM);
        const uint4 four = sums.lo.lo + sums.lo.hi + sums.hi.lo + sums.hi.hi;
        own = four.x + four.y + four.z + four.w;
    } else {
        for (size_t i = first; i < n; i++)
            own += values[i];
    }
    partials[get_global_id(0)] = own;
}

__kernel void sum_partials(__global const uint *partials, __global uint *total, uint n)
{
    uint own = 0;
    for (uint i = 0; i < n; i++)
        own += partials[i];
    *total = own;
}

#endif
