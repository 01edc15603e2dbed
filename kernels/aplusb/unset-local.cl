// Branches on local memory that was never written.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    volatile __local int swap[128];
    const size_t id = get_global_id(0);
    if (id >= n)
        return;
    if (swap[get_local_id(0)])
        c[id] = b[id] + a[id];
    else
        c[id] = a[id] + b[id];
}
