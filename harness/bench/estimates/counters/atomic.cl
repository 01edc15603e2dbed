__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    const uint i = get_global_id(0);
    if (i < n)
        atomic_add(total, values[i]);
}
