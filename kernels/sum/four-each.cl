// One atomic for four values, the most that the task allows. Idle work-items add a zero.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    uint own = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        own += values[i];
    atomic_add(total, own);
}
