__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t i = get_global_id(0);
    if (4 * i + 4 <= n)
        ((__global float4 *)c)[i] = ((__global const float4 *)a)[i] + ((__global const float4 *)b)[i];
    else
        for (size_t j = 4 * i; j < n; j++)
            c[j] = a[j] + b[j];
}
