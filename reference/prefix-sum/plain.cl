#define GROUP 256

// After the round with a given reach, each place holds the sum of the 2 * reach values up to it.
__kernel void scan_groups(__global const uint *values, __global uint *sums, __global uint *totals,
                          uint n)
{
    __local uint partial[GROUP];
    const uint i = get_global_id(0), item = get_local_id(0);
    uint sum = i < n ? values[i] : 0;
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        partial[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach)
            sum += partial[item - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        sums[i] = sum;
    if (item == GROUP - 1)
        totals[get_group_id(0)] = sum;
}

__kernel void add_carries(__global const uint *carries, __global uint *sums, uint n)
{
    const uint i = get_global_id(0), group = get_group_id(0);
    if (group > 0 && i < n)
        sums[i] += carries[group - 1];
}
