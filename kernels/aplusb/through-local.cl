// Passes the sums through local memory, with a barrier that everybody reaches.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    __local float sums[128];
    const size_t id = get_global_id(0);
    const size_t own = get_local_id(0), mirror = 127 - own, other = id - own + mirror;
    if (other < n)
        sums[mirror] = a[other] + b[other];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < n)
        c[id] = sums[own];
}
