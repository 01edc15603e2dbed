// Asks for more local memory than any device has.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    volatile __local float copy[1 << 24];
    const size_t id = get_global_id(0);
    if (id < n) {
        copy[id] = a[id];
        c[id] = copy[id] + b[id];
    }
}
