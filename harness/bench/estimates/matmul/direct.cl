__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    const uint column = get_global_id(BY_COLUMNS), row = get_global_id(!BY_COLUMNS);
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (uint i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
