// The arrays hold floats.
__kernel void aplusb(__global const int *a, __global const int *b, __global int *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = a[id] + b[id];
}
