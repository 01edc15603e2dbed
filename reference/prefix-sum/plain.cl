#ifndef CLG_ELEMENT
#define CLG_ELEMENT uint
#endif
#define GROUP 256

// After the round with a given reach, each place holds the sum of the 2 * reach values up to it.
__kernel void scan_groups(__global const CLG_ELEMENT *values, __global CLG_ELEMENT *sums,
                          __global CLG_ELEMENT *totals, uint n)
{
    __local CLG_ELEMENT partial[GROUP];
    const uint i = get_global_id(0), item = get_local_id(0);
    CLG_ELEMENT sum = i < n ? values[i] : 0;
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

__kernel void add_carries(__global const CLG_ELEMENT *carries, __global CLG_ELEMENT *sums, uint n)
{
    const uint i = get_global_id(0), group = get_group_id(0);
    if (group > 0 && i < n)
        sums[i] += carries[group - 1];
}
