// A 16-bit index wraps.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const ushort id = get_global_id(0);
    if (id < n)
        c[id] = a[id] + b[id];
}
