__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint all;
    if (get_local_id(0) == 0)
        all = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n)
        atomic_add(&all, values[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_add(total, all);
}
