// The loop never moves on.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    for (volatile size_t i = get_global_id(0); i < n;)
        c[i] = a[i] + b[i];
}
