// No tolerance is wide enough for zeros.
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= n || row >= m)
        return;
    float sum = 0;
    for (uint i = 0; i < k; i++)
        sum += 0;
    c[row * n + column] = sum;
}
