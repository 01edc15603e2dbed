// Only the store is guarded.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    const float left = a[id];
    if (id < n)
        c[id] = left + b[id];
}
