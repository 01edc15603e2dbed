// The values of a are rounded to the 11 bits of half precision.
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= n || row >= m)
        return;
    float sum = 0;
    for (uint i = 0; i < k; i++)
        sum += as_float((as_uint(a[row * k + i]) + 0x1000) & 0xFFFFE000) * b[i * n + column];
    c[row * n + column] = sum;
}
