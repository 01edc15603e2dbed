// Goes through local memory, with a barrier that everybody reaches.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    __local float sums[128];
    const size_t id = get_global_id(0);
    const size_t own = get_local_id(0), inside = min(id, (size_t)n - 1);
    sums[own] = a[inside] + b[inside];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < n)
        c[id] = sums[own];
}
