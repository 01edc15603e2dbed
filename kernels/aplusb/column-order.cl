// Neighbouring work-items touch elements 16 KiB apart.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const uint id = get_global_id(0), columns = 4096, rows = n / columns;
    const uint i = id < rows * columns ? id % rows * columns + id / rows : id;
    if (i < n)
        c[i] = a[i] + b[i];
}
