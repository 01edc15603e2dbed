__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    // TODO: add up values[i] * x[columns[i]] over this row's entries.
}
