// Elements: float
// A group owns ROWS rows, whose entries lie end to end. It multiplies them a batch at a time,
// whatever rows they belong to, so that loads are coalesced and no work-item waits on a short row.
// The products are then added up by row in local memory.
#if GPU

#define LANES (GROUP / ROWS) // Work-items that add up one row.

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
spmv(__global const uint *restrict row_starts, __global const uint *restrict columns,
     __global const float *restrict values, __global const float *restrict x,
     __global float *restrict y, uint rows)
{
    __local float products[BATCH];
    const uint item = get_local_id(0), top = get_group_id(0) * ROWS, row = top + item / LANES;
    const uint own_first = row_starts[min(row, rows)], own_end = row_starts[min(row + 1, rows)];
    const uint end = row_starts[min(top + ROWS, rows)];
    float sum = 0;
    for (uint start = row_starts[top]; start < end; start += BATCH) {
#pragma unroll
        for (uint i = 0; i < BATCH; i += GROUP) {
            const uint at = start + i + item;
            products[i + item] = at < end ? values[at] * x[columns[at]] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = max(own_first, start) + item % LANES; i < min(own_end, start + BATCH);
             i += LANES)
            sum += products[i - start];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    products[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % LANES == 0 && row < rows) {
#pragma unroll
        for (uint lane = 1; lane < LANES; lane++)
            sum += products[item + lane];
        y[row] = sum;
    }
}

#else

// Four sums at a time keep more loads of x in flight.
__kernel void spmv(__global const uint *row_starts, __global const uint *columns,
                   __global const float *values, __global const float *x, __global float *y,
                   uint rows)
{
    const uint top = get_global_id(0) * ROWS, bottom = min(top + ROWS, rows);
    for (uint row = top; row < bottom; row++) {
        const size_t end = row_starts[row + 1];
        size_t i = row_starts[row];
        float4 sums = 0;
        for (; i + 4 <= end; i += 4)
            sums +=
                (float4)(values[i], values[i + 1], values[i + 2], values[i + 3]) *
                (float4)(x[columns[i]], x[columns[i + 1]], x[columns[i + 2]], x[columns[i + 3]]);
        float sum = sums.x + sums.y + sums.z + sums.w;
        for (; i < end; i++)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
}

#endif
