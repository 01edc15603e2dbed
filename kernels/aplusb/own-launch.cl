// Few work-items that each take a run of elements: see own-launch.launch.c.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t first = get_global_id(0) * RUN;
    for (size_t i = first; i < first + RUN && i < n; i++)
        c[i] = a[i] + b[i];
}
