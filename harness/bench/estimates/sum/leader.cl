__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint part[GROUP];
    part[get_local_id(0)] = get_global_id(0) < n ? values[get_global_id(0)] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        uint all = 0;
        for (uint i = 0; i < GROUP; i++)
            all += part[i];
        atomic_add(total, all);
    }
}
