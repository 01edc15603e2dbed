// Neighbouring work-items run along a row of c, or with CHOICE down a column.
__kernel __attribute__((reqd_work_group_size(16, 16, 1))) void
matmul(__global const float *a, __global const float *b, __global float *c, uint m, uint n, uint k)
{
    const uint column = get_group_id(0) * 16 + get_local_id(CHOICE);
    const uint row = get_group_id(1) * 16 + get_local_id(1 - CHOICE);
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (uint i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
