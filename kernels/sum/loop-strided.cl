// Each work-item adds 64 values in a row, so neighbours read far apart.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    const uint first = get_global_id(0) * 64;
    uint own = 0;
    for (uint i = first; i < first + 64 && i < n; i++)
        own += values[i];
    atomic_add(total, own);
}
