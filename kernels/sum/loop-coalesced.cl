// Each work-item adds 64 values, in step with its neighbours.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    const uint first = get_group_id(0) * 32 * 64 + get_local_id(0);
    uint own = 0;
    for (uint i = first; i < first + 32 * 64 && i < n; i += 32)
        own += values[i];
    atomic_add(total, own);
}
