// The task launches aplusb.
__kernel void add(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = a[id] + b[id];
}
