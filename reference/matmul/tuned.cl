#if GPU

// A group computes TILE x TILE of c, and a work-item ITEM_ROWS x 8 of it, in 4 x 4 blocks that are
// spread out so that its reads of local memory are 16 bytes wide and free of conflicts. The next
// DEPTH columns of a and rows of b are on their way while the present ones are multiplied.
#define LOADS (TILE * DEPTH / 4 / GROUP)
#define ROW_GAP (TILE / ITEM_ROWS) // Between a work-item's blocks, in float4.
#define A_PITCH (TILE / 4 + 1)

// Four elements of a row, with zeros outside the matrix. `whole` promises that none is.
static inline float4 load_four(__global const float *matrix, uint row, uint column, uint rows,
                               uint columns, bool whole)
{
    __global const float *at = matrix + (row * columns + column);
    if (whole)
        return *(__global const float4 *)at;
    const uint count = row < rows && column < columns ? columns - column : 0;
    if (count > 3)
        return vload4(0, at);
    return (float4)(count > 0 ? at[0] : 0, count > 1 ? at[1] : 0, count > 2 ? at[2] : 0, 0);
}

static inline void store_four(float4 four, __global float *matrix, uint row, uint column, uint rows,
                              uint columns, bool whole)
{
    __global float *at = matrix + (row * columns + column);
    if (whole) {
        *(__global float4 *)at = four;
        return;
    }
    const float each[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (uint i = 0; i < 4; i++)
        if (row < rows && column + i < columns)
            at[i] = each[i];
}

static inline void fetch(__global const float *a, __global const float *b, uint m, uint n, uint k,
                         uint start, bool whole, float4 *a_next, float4 *b_next)
{
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        const uint i = load * GROUP + get_local_id(0);
        a_next[load] =
            load_four(a, top + i / (DEPTH / 4), start + i % (DEPTH / 4) * 4, m, k, whole);
        b_next[load] = load_four(b, start + i / (TILE / 4), left + i % (TILE / 4) * 4, k, n, whole);
    }
}

// a is stored turned, so that a work-item's rows are neighbours.
static inline void stage(const float4 *a_next, const float4 *b_next, __local float4 *a_tile,
                         __local float4 *b_tile)
{
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        const uint i = load * GROUP + get_local_id(0);
        __local float *at =
            (__local float *)(a_tile + i % (DEPTH / 4) * 4 * A_PITCH) + i / (DEPTH / 4);
        at[0] = a_next[load].x;
        at[4 * A_PITCH] = a_next[load].y;
        at[8 * A_PITCH] = a_next[load].z;
        at[12 * A_PITCH] = a_next[load].w;
        b_tile[i] = b_next[load];
    }
}

static inline void accumulate(float4 sums[ITEM_ROWS][2], __local const float4 *a_tile,
                              __local const float4 *b_tile)
{
#pragma unroll
    for (uint i = 0; i < DEPTH; i++) {
        const float4 left = b_tile[i * (TILE / 4)], right = b_tile[i * (TILE / 4) + TILE / 8];
#pragma unroll
        for (uint block = 0; block < ITEM_ROWS / 4; block++) {
            const float4 four = a_tile[i * A_PITCH + block * ROW_GAP];
            const float factors[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (uint row = 0; row < 4; row++) {
                sums[block * 4 + row][0] += factors[row] * left;
                sums[block * 4 + row][1] += factors[row] * right;
            }
        }
    }
}

static inline __attribute__((always_inline)) void
multiply(__global const float *a, __global const float *b, __global float *c, uint m, uint n,
         uint k, __local float4 *a_tiles, __local float4 *b_tiles, bool whole)
{
    const uint item = get_local_id(0), warp = item / 32, lane = item % 32;
    const uint x = warp % 2 * 8 + lane % 8, y = warp / 2 * 4 + lane / 8;
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float4 sums[ITEM_ROWS][2], a_next[LOADS], b_next[LOADS];
#pragma unroll
    for (uint row = 0; row < ITEM_ROWS; row++)
        sums[row][0] = sums[row][1] = 0;

    fetch(a, b, m, n, k, 0, whole, a_next, b_next);
    for (uint start = 0, side = 0; start < k; start += DEPTH, side ^= 1) {
        __local float4 *a_tile = a_tiles + side * DEPTH * A_PITCH;
        __local float4 *b_tile = b_tiles + side * DEPTH * (TILE / 4);
        stage(a_next, b_next, a_tile, b_tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        // Fetching the last tiles twice is cheaper than a branch.
        fetch(a, b, m, n, k, start + DEPTH < k ? start + DEPTH : start, whole, a_next, b_next);
        accumulate(sums, a_tile + y, b_tile + x);
    }
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS * 2; i++)
        store_four(sums[i / 2][i % 2], c, top + (i / 8 * ROW_GAP + y) * 4 + i / 2 % 4,
                   left + i % 2 * (TILE / 2) + x * 4, m, n, whole);
}

#define MATMUL(name, whole)                                                                        \
    __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void name(                         \
        __global const float *restrict a, __global const float *restrict b,                        \
        __global float *restrict c, uint m, uint n, uint k)                                        \
    {                                                                                              \
        __local float4 a_tiles[2 * DEPTH * A_PITCH], b_tiles[2 * DEPTH * (TILE / 4)];              \
        multiply(a, b, c, m, n, k, a_tiles, b_tiles, whole);                                       \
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
