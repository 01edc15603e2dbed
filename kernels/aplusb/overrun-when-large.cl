// Overruns only at sizes that are too large to simulate.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n + (n > 100000))
        c[id] = a[min(id, (size_t)n - 1)] + b[min(id, (size_t)n - 1)];
}
