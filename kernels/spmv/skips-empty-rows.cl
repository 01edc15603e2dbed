// An empty row is never written.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    const uint row = get_global_id(0);
    float sum = 0;
    for (uint i = row < rows ? row_starts[row] : 0; row < rows && i < row_starts[row + 1]; i++)
        y[row] = sum += values[i] * x[columns[i]];
}
