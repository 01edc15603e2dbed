/* Each work-item keeps R x R results, which are 1 or 16 rows and columns APART. */
#define T (16 * R)
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    __local float ta[T][16], tb[16][T];
    uint lx = get_local_id(0), ly = get_local_id(1);
    uint x = APART == 1 ? lx * R : lx, y = APART == 1 ? ly * R : ly;
    uint col = get_group_id(0) * T + x, row = get_group_id(1) * T + y;
    float sum[R][R] = {{0}};
    for (uint t = 0; t < k; t += 16) {
        for (uint r = 0; r < R; r++) {
            ta[y + APART * r][lx] =
                row + APART * r < m && t + lx < k ? a[(row + APART * r) * k + t + lx] : 0;
            tb[ly][x + APART * r] =
                t + ly < k && col + APART * r < n ? b[(t + ly) * n + col + APART * r] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < 16; i++)
            for (uint r = 0; r < R; r++)
                for (uint s = 0; s < R; s++)
                    sum[r][s] += ta[y + APART * r][i] * tb[i][x + APART * s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint r = 0; r < R; r++)
        for (uint s = 0; s < R; s++)
            if (row + APART * r < m && col + APART * s < n)
                c[(row + APART * r) * n + col + APART * s] = sum[r][s];
}
