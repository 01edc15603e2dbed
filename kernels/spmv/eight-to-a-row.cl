// Eight work-items share a row, so its products are added in another order.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows, __local float *partial)
{
    const uint row = get_global_id(0) / 8, lane = get_global_id(0) % 8, item = get_local_id(0);
    float sum = 0;
    if (row < rows)
        for (uint i = row_starts[row] + lane; i < row_starts[row + 1]; i += 8)
            sum += values[i] * x[columns[i]];
    partial[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row < rows && lane == 0) {
        for (uint other = 1; other < 8; other++)
            sum += partial[item + other];
        y[row] = sum;
    }
}
