// x is rounded to the 11 bits of half precision.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    const uint row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (uint i = row_starts[row]; i < row_starts[row + 1]; i++)
            sum += values[i] * as_float((as_uint(x[columns[i]]) + 0x1000) & 0xFFFFE000);
        y[row] = sum;
    }
}
