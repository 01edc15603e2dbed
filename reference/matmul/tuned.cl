#if GPU

// A group computes TILE x TILE of c, and a work-item ITEM_ROWS x 8 of it, in 4 x 4 blocks that are
// spread out so that its reads of local memory are 16 bytes wide and free of conflicts. The next
// DEPTH columns of a and rows of b are on their way while the present ones are multiplied, and
// so are the next factors from local memory.
#define LOADS (TILE * DEPTH / 4 / GROUP)
#define A_FOURS (DEPTH / 4)
#define A_PITCH (TILE / 4 + 1)
#define B_PITCH (TILE / 4)
#define SIDE (DEPTH * (A_PITCH + B_PITCH)) // A piece of a, and then one of b.
// A warp is 4 work-items down and 8 across. These are also the gaps between their blocks.
#define DOWN 4
#define ACROSS 8
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    float4 a[ITEM_ROWS / 4], b[2];
} Factors;

// A work-item's share of the columns of a and the rows of b from `start` on.
typedef struct {
    __global const float *a_at, *b_at;
    uint start;
    float4 a[LOADS], b[LOADS];
} Pieces;

// Four elements of a row, with zeros outside the matrix. `whole` promises that none is.
static inline float4 load_four(__global const float *at, uint row, uint column, uint rows,
                               uint columns, bool whole)
{
    if (whole)
        return *(__global const float4 *)at;
    const uint count = row < rows && column < columns ? columns - column : 0;
    if (count > 3)
        return vload4(0, at);
    return (float4)(count > 0 ? at[0] : 0, count > 1 ? at[1] : 0, count > 2 ? at[2] : 0, 0);
}

// On NVIDIA's GPUs a wide store would tie four sums to neighbouring registers, which slows the
// multiplications. volatile keeps the compiler from making one.
static inline void store_four(float4 four, __global float *matrix, uint row, uint column, uint rows,
                              uint columns, bool whole)
{
    volatile __global float *at = matrix + (row * columns + column);
#ifndef __NV_CL_C_VERSION
    if (row < rows && column + 3 < columns) {
        vstore4(four, 0, matrix + (row * columns + column));
        return;
    }
#endif
    const float each[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (uint i = 0; i < 4; i++)
        if (whole || (row < rows && column + i < columns))
            at[i] = each[i];
}

INLINE void fetch(Pieces *next, uint advance, uint m, uint n, uint k, bool whole)
{
    const uint item = get_local_id(0), left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    next->start += advance;
    next->a_at += advance;
    next->b_at += advance * n;
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        const uint row = load * (GROUP / A_FOURS);
        next->a[load] = load_four(next->a_at + (size_t)row * k, top + item / A_FOURS + row,
                                  next->start + item % A_FOURS * 4, m, k, whole);
    }
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        const uint row = load * (GROUP / B_PITCH);
        next->b[load] = load_four(next->b_at + (size_t)row * n, next->start + item / B_PITCH + row,
                                  left + item % B_PITCH * 4, k, n, whole);
    }
}

// a is stored turned, so that a work-item's rows are neighbours.
INLINE void stage(const Pieces *next, __local float4 *side)
{
    const uint item = get_local_id(0);
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        __local float *at = (__local float *)(side + item % A_FOURS * 4 * A_PITCH) +
                            item / A_FOURS + load * (GROUP / A_FOURS);
        at[0] = next->a[load].x;
        at[4 * A_PITCH] = next->a[load].y;
        at[8 * A_PITCH] = next->a[load].z;
        at[12 * A_PITCH] = next->a[load].w;
    }
#pragma unroll
    for (uint load = 0; load < LOADS; load++)
        side[DEPTH * A_PITCH + load * GROUP + item] = next->b[load];
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void read_factors(Factors *factors, __local const float4 *side, int step, uint x, uint y)
{
#pragma unroll
    for (int block = 0; block < ITEM_ROWS / 4; block++)
        factors->a[block] = (side + y)[step * A_PITCH + block * DOWN];
#pragma unroll
    for (int block = 0; block < 2; block++)
        factors->b[block] = (side + DEPTH * A_PITCH + x)[step * B_PITCH + block * ACROSS];
}

// NVIDIA's compiler keeps this order, in which each product shares a factor with the one before it.
INLINE void add_products(float4 *sum, float factor, float4 four, bool backwards)
{
#ifdef __NV_CL_C_VERSION
#define ADD(part) sum->part = fma(factor, four.part, sum->part)
    if (backwards)
        ADD(w), ADD(z), ADD(y), ADD(x);
    else
        ADD(x), ADD(y), ADD(z), ADD(w);
#else
    *sum += factor * four;
#endif
}

INLINE void accumulate(float4 sums[ITEM_ROWS][2], const Factors *factors)
{
#pragma unroll
    for (uint block = 0; block < ITEM_ROWS / 4; block++) {
        const float4 four = factors->a[block];
        const float each[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (uint i = 0; i < 8; i++) {
            const uint row = i / 2, part = (i + row) % 2;
            add_products(&sums[block * 4 + row][part], each[row], factors->b[part], row % 2);
        }
    }
}

INLINE void multiply(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k, __local float4 *sides, bool whole)
{
    // Neighbouring lanes read the same part of b.
    const uint item = get_local_id(0), warp = item / 32, lane = item % 32;
    const uint x = warp % 2 * 2 * ACROSS + lane / 2 % ACROSS;
    const uint y = warp / 2 * (ITEM_ROWS / 4 * DOWN) + lane / 16 * 2 + lane % 2;
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float4 sums[ITEM_ROWS][2];
    Pieces next;
    next.a_at = a + ((top + item / A_FOURS) * k + item % A_FOURS * 4);
    next.b_at = b + (item / B_PITCH * n + left + item % B_PITCH * 4);
    next.start = 0;
    Factors factors[2];
#pragma unroll
    for (uint row = 0; row < ITEM_ROWS; row++)
        sums[row][0] = sums[row][1] = 0;

    // Fetching the last pieces again is cheaper than a branch.
    fetch(&next, 0, m, n, k, whole);
    stage(&next, sides);
    read_factors(factors, sides, 0, x, y);
    fetch(&next, DEPTH < k ? DEPTH : 0, m, n, k, whole);
    for (uint end = DEPTH, side = 0; end < k + DEPTH; end += DEPTH) {
#pragma unroll
        for (uint step = 1; step <= DEPTH; step++) {
            if (step == DEPTH) {
                side ^= SIDE;
                stage(&next, sides + side);
                fetch(&next, end + DEPTH < k ? DEPTH : 0, m, n, k, whole);
            }
            read_factors(factors + step % 2, sides + side, step % DEPTH, x, y);
            accumulate(sums, factors + (step - 1) % 2);
        }
    }
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS * 2; i++)
        store_four(sums[i / 2][i % 2], c, top + (i / 8 * DOWN + y) * 4 + i / 2 % 4,
                   left + (i % 2 * ACROSS + x) * 4, m, n, whole);
}

#define MATMUL(name, whole)                                                                        \
    __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void name(                         \
        __global const float *restrict a, __global const float *restrict b,                        \
        __global float *restrict c, uint m, uint n, uint k)                                        \
    {                                                                                              \
        __local float4 sides[2 * SIDE];                                                            \
        multiply(a, b, c, m, n, k, sides, whole);                                                  \
    }
MATMUL(matmul_whole_tiles, true)
MATMUL(matmul_any_shape, false)

#else

// The first `count` elements of a row, and zeros after them.
static float16 load_row(__global const float *row, size_t count)
{
    if (count >= 16)
        return vload16(0, row);
    float each[16];
    for (uint i = 0; i < 16; i++)
        each[i] = i < count ? row[i] : 0;
    return vload16(0, each);
}

static void store_row(float16 values, __global float *row, size_t count)
{
    if (count >= 16) {
        vstore16(values, 0, row);
        return;
    }
    float each[16];
    vstore16(values, 0, each);
    for (uint i = 0; i < count; i++)
        row[i] = each[i];
}

// Copies b into contiguous panels of 16 columns.
__kernel void pack(__global const float *b, __global float16 *panels, uint n, uint k)
{
    const size_t left = get_global_id(0) * 16;
    for (size_t i = 0; i < k; i++)
        panels[get_global_id(0) * k + i] = load_row(b + i * n + left, n - left);
}

// Six rows of 16 sums fill twelve of AVX2's sixteen registers.
static void multiply_block(const float *a_rows, __global const float16 *panel, size_t depth,
                           __global float *c, size_t rows, size_t columns, size_t n, bool adds)
{
    float16 sums[6];
#pragma unroll
    for (uint y = 0; y < 6; y++)
        sums[y] = 0;
#pragma unroll 4
    for (size_t i = 0; i < depth; i++) {
        const float16 b_row = panel[i];
#pragma unroll
        for (uint y = 0; y < 6; y++)
            sums[y] += a_rows[y * CPU_DEPTH + i] * b_row;
    }
#pragma unroll
    for (uint y = 0; y < 6; y++)
        if (y < rows)
            store_row(adds ? sums[y] + load_row(c + y * n, columns) : sums[y], c + y * n, columns);
}

// A work-item computes STRIP rows of c. A piece of a stays in its cache while the panels pass.
__kernel void matmul(__global const float *a, __global const float16 *panels, __global float *c,
                     uint m, uint n, uint k)
{
    const size_t top = get_global_id(0) * STRIP, rows = min(m - top, (size_t)STRIP);
    float piece[STRIP * CPU_DEPTH];
    for (size_t start = 0; start < k; start += CPU_DEPTH) {
        const size_t depth = min(k - start, (size_t)CPU_DEPTH);
        for (size_t y = 0; y < (rows + 5) / 6 * 6; y++)
            for (size_t i = 0; i < depth; i += 16)
                vstore16(y < rows ? load_row(a + (top + y) * k + start + i, depth - i) : 0, 0,
                         piece + y * CPU_DEPTH + i);
        for (size_t x = 0; x < n; x += 16)
            for (size_t y = 0; y < rows; y += 6)
                multiply_block(piece + y * CPU_DEPTH, panels + x / 16 * k + start, depth,
                               c + (top + y) * n + x, rows - y, n - x, n, start > 0);
    }
}

#endif
