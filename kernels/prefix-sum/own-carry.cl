// One work-item scans for its group, which is slow but right.
__kernel void scan_groups(__global const uint *values, __global uint *sums, __global uint *totals,
                          uint n)
{
    if (get_local_id(0) != 0)
        return;
    uint sum = 0;
    for (uint i = get_global_id(0); i < get_global_id(0) + 256 && i < n; i++) {
        sum += values[i];
        sums[i] = sum;
    }
    totals[get_group_id(0)] = sum;
}

// A group's own total is counted twice.
__kernel void add_carries(__global const uint *carries, __global uint *sums, uint n)
{
    if (get_group_id(0) > 0 && get_global_id(0) < n)
        sums[get_global_id(0)] += carries[get_group_id(0)];
}
