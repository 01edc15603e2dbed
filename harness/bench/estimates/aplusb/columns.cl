__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const uint rows = (n + STRIDE - 1) / STRIDE, id = get_global_id(0);
    const uint i = id % rows * STRIDE + id / rows;
    if (id / rows < STRIDE && i < n)
        c[i] = a[i] + b[i];
}
