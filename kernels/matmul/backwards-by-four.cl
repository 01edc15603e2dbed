// Each work-item computes four rows of a column, and adds from the last tile to the first.
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    __local float a_tile[16][17], b_tile[16][16];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint column = get_global_id(0), top = get_group_id(1) * 16;
    float sums[4] = {0, 0, 0, 0};
    for (int start = (k - 1) / 16 * 16; start >= 0; start -= 16) {
        for (uint r = y; r < 16; r += 4) {
            a_tile[r][x] = top + r < m && start + x < k ? a[(top + r) * k + start + x] : 0;
            b_tile[r][x] = start + r < k && column < n ? b[(start + r) * n + column] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 15; i >= 0; i--)
            for (uint r = 0; r < 4; r++)
                sums[r] += a_tile[4 * r + y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint r = 0; r < 4; r++)
        if (top + 4 * r + y < m && column < n)
            c[(top + 4 * r + y) * n + column] = sums[r];
}
