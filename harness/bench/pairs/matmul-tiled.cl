// The tile of b is kept by rows, or with CHOICE by columns.
#define B_TILE(row, column) b_tile[CHOICE ? (column) : (row)][CHOICE ? (row) : (column)]

__kernel __attribute__((reqd_work_group_size(16, 16, 1))) void
matmul(__global const float *a, __global const float *b, __global float *c, uint m, uint n, uint k)
{
    __local float a_tile[16][16], b_tile[16][16];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint start = 0; start < k; start += 16) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        B_TILE(y, x) = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < 16; i++)
            sum += a_tile[y][i] * B_TILE(i, x);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
