// Branches on a variable that was never set.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    int swap;
    if (id >= n)
        return;
    if (swap)
        c[id] = b[id] + a[id];
    else
        c[id] = a[id] + b[id];
}
