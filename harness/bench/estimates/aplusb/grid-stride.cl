__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        c[i] = a[i] + b[i];
}
