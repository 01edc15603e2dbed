// Writes nowhere near the array.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    c[id - (1L << 42)] = a[0] + b[0];
}
