/* Neighbouring work-items take elements that are STRIDE apart, when STRIDE divides n. */
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const uint id = get_global_id(0), rows = n / STRIDE;
    const uint i = id < rows * STRIDE ? id % rows * STRIDE + id / rows : id;
    if (i < n)
        c[i] = a[i] + b[i];
}
