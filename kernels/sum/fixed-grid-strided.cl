// Each work-item adds one run of values, which is a single value until n outgrows the grid.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    const uint run = (n + get_global_size(0) - 1) / get_global_size(0);
    uint own = 0;
    for (uint i = get_global_id(0) * run; i < (get_global_id(0) + 1) * run && i < n; i++)
        own += values[i];
    atomic_add(total, own);
}
