// Every value queues for one address.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    if (get_global_id(0) < n)
        atomic_add(total, values[get_global_id(0)]);
}
