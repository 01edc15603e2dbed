// One work-item to a row.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    const uint row = get_global_id(0);
    if (row >= rows)
        return;
    float sum = 0;
    for (uint i = row_starts[row]; i < row_starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
