__kernel void scan_groups(__global const uint *values, __global uint *sums, __global uint *totals,
                          uint n)
{
    // TODO: scan this group's 256 values into sums, and store their total.
}

__kernel void add_carries(__global const uint *carries, __global uint *sums, uint n)
{
    // TODO: in every group but the first, add carries[group - 1] to the sums.
}
