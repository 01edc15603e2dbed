#ifndef CLG_ELEMENT
#define CLG_ELEMENT float
#endif

// One work-item to a row.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const CLG_ELEMENT *values, __global const CLG_ELEMENT *x,
                   __global CLG_ELEMENT *y, uint rows)
{
    const uint row = get_global_id(0);
    if (row >= rows)
        return;
    CLG_ELEMENT sum = 0;
    for (uint i = row_starts[row]; i < row_starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
