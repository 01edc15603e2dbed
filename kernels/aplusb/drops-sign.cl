// Right for half of the elements, which must not earn partial credit by luck.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = fabs(a[id] + b[id]);
}
