__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    for (size_t i = get_global_id(0) * EACH, end = min(i + EACH, (size_t)n); i < end; i++)
        c[i] = a[i] + b[i];
}
