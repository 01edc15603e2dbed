__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    uint own = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        own += values[i];
    atomic_add(total, own);
}
