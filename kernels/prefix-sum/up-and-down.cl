// A sweep up a tree of partial sums and one back down, with a linear number of additions.
__kernel void scan_groups(__global const uint *values, __global uint *sums, __global uint *totals,
                          uint n)
{
    __local uint tree[256];
    const uint i = get_global_id(0), item = get_local_id(0);
    tree[item] = i < n ? values[i] : 0;
    for (uint reach = 1; reach < 256; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (((item + 1) & (2 * reach - 1)) == 0)
            tree[item] += tree[item - reach];
    }
    for (uint reach = 64; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item > reach && ((item + 1) & (2 * reach - 1)) == reach)
            tree[item] += tree[item - reach];
    }
    if (i < n)
        sums[i] = tree[item];
    if (item == 255)
        totals[get_group_id(0)] = tree[item];
}

// This one is right.
__kernel void add_carries(__global const uint *carries, __global uint *sums, uint n)
{
    if (get_group_id(0) > 0 && get_global_id(0) < n)
        sums[get_global_id(0)] += carries[get_group_id(0) - 1];
}
