// Uses an input as scratch space.
__kernel void aplusb(__global float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n) {
        a[id] += b[id];
        c[id] = a[id];
    }
}
