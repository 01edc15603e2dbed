// LANES work-items share a row.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    __local float part[GROUP];
    const uint row = get_global_id(0) / LANES, item = get_local_id(0), lane = item % LANES;
    float sum = 0;
    if (row < rows)
        for (uint i = row_starts[row] + lane; i < row_starts[row + 1]; i += LANES)
            sum += values[i] * x[columns[i]];
    part[item] = sum;
    for (uint gap = LANES / 2; gap; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < gap)
            part[item] += part[item + gap];
    }
    if (row < rows && lane == 0)
        y[row] = part[item];
}
