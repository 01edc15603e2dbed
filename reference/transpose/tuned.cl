#if GPU

// A group of 32 x ROWS work-items turns one tile. Each has many loads in flight before the barrier.
__kernel __attribute__((reqd_work_group_size(32, ROWS, 1))) void
transpose(__global const float *restrict matrix, __global float *restrict transposed, uint width,
          uint height)
{
    __local float tile[TILE][TILE + 1];
    const uint lane = get_local_id(0), row = get_local_id(1);
    const uint left = get_group_id(1) * TILE, top = get_group_id(0) * TILE;
    const bool whole = left + TILE <= width && top + TILE <= height;
    matrix += (size_t)top * width + left;
    transposed += (size_t)left * height + top;

    float held[TILE * TILE / 32 / ROWS];
#pragma unroll
    for (uint i = 0; i < TILE * TILE / 32 / ROWS; i++) {
        const uint x = i % (TILE / 32) * 32 + lane, y = i / (TILE / 32) * ROWS + row;
        held[i] = whole || (left + x < width && top + y < height) ? matrix[y * width + x] : 0;
    }
#pragma unroll
    for (uint i = 0; i < TILE * TILE / 32 / ROWS; i++)
        tile[i / (TILE / 32) * ROWS + row][i % (TILE / 32) * 32 + lane] = held[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < TILE * TILE / 32 / ROWS; i++) {
        const uint y = i % (TILE / 32) * 32 + lane, x = i / (TILE / 32) * ROWS + row;
        if (whole || (left + x < width && top + y < height))
            transposed[x * height + y] = tile[y][x];
    }
}

#else

// Every second element of a and then of b.
#define FOUR_FROM(i) i, i + 2, i + 4, i + 6
#define ALTERNATE(a, b, i)                                                                         \
    __builtin_shufflevector(a, b, FOUR_FROM(i), FOUR_FROM(i + 8), FOUR_FROM(i + 16),               \
                            FOUR_FROM(i + 24))

// Turns 16 x 16 floats in registers: four rounds of taking even elements before odd ones.
static void turn_block(__global const float *from, size_t width, __global float *to, size_t height)
{
    float16 rows[16], next[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        rows[i] = *(__global const float16 *)(from + i * width);
#pragma unroll
    for (int round = 0; round < 4; round++) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            next[i] = ALTERNATE(rows[2 * i], rows[2 * i + 1], 0);
            next[i + 8] = ALTERNATE(rows[2 * i], rows[2 * i + 1], 1);
        }
#pragma unroll
        for (int i = 0; i < 16; i++)
            rows[i] = next[i];
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        __builtin_nontemporal_store(rows[i], (__global float16 *)(to + i * height));
}

// A work-item turns a strip of STRIP rows.
__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    const size_t top = get_global_id(0) * STRIP, bottom = min(top + STRIP, (size_t)height);
    if (width % 16 == 0 && height % 16 == 0) {
        for (size_t x = 0; x < width; x += 16)
            for (size_t y = top; y < bottom; y += 16)
                turn_block(matrix + y * width + x, width, transposed + x * height + y, height);
    } else {
        for (size_t x = 0; x < width; x++)
            for (size_t y = top; y < bottom; y++)
                transposed[x * height + y] = matrix[y * width + x];
    }
}

#endif
