// Every work-item writes its own number to one place.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    __local uint last;
    const size_t id = get_global_id(0);
    last = id;
    if (id < n)
        c[id] = a[id] + b[id];
}
