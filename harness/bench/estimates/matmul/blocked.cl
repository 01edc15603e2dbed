// A group computes a square of c, and each work-item ACROSS x DOWN of its elements.
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    __local float a_tile[TILE][DEPTH + PAD], b_tile[DEPTH][TILE];
    const uint x = get_local_id(0), y = get_local_id(1), columns = TILE / ACROSS, rows = TILE / DOWN;
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float sums[DOWN][ACROSS] = {{0}};
    for (uint start = 0; start < k; start += DEPTH) {
        for (uint e = y * columns + x; e < TILE * DEPTH; e += columns * rows) {
            const uint r = e / DEPTH, q = e % DEPTH, s = e / TILE, t = e % TILE;
            a_tile[r][q] = top + r < m && start + q < k ? a[(top + r) * k + start + q] : 0;
            b_tile[s][t] = left + t < n && start + s < k ? b[(start + s) * n + left + t] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint q = 0; q < DEPTH; q++)
            for (uint i = 0; i < DOWN; i++)
                for (uint j = 0; j < ACROSS; j++)
                    sums[i][j] += a_tile[y + i * rows][q] * b_tile[q][x + j * columns];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = 0; i < DOWN; i++)
        for (uint j = 0; j < ACROSS; j++)
            if (top + y + i * rows < m && left + x + j * columns < n)
                c[(top + y + i * rows) * n + left + x + j * columns] = sums[i][j];
}
