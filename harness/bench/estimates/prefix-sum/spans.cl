// Each work-item scans EACH values, and the group then scans their totals.
__kernel void scan(__global const uint *values, __global uint *sums, __global uint *totals, uint n)
{
    __local uint part[GROUP];
    const uint item = get_local_id(0), first = get_global_id(0) * EACH;
    uint own[EACH], total = 0;
    for (uint j = 0; j < EACH; j++)
        own[j] = total += first + j < n ? values[first + j] : 0;
    part[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 1; SERIAL && item == 0 && i < GROUP; i++)
        part[i] += part[i - 1];
    for (uint reach = 1; !SERIAL && reach < GROUP; reach *= 2) {
        const uint before = item >= reach ? part[item - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[item] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (SERIAL)
        barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < EACH; j++)
        if (first + j < n)
            sums[first + j] = part[item] - total + own[j];
    if (item == GROUP - 1)
        totals[get_group_id(0)] = part[item];
}

__kernel void add(__global const uint *carries, __global uint *sums, uint n)
{
    const uint i = get_global_id(0);
    if (i < n && i >= GROUP * EACH)
        sums[i] += carries[i / (GROUP * EACH) - 1];
}
