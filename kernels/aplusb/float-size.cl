// The size is not an integer.
typedef float size_type;
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c,
                     size_type n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = a[id] + b[id];
}
