// Another order of operations rounds differently, and must pass.
__kernel void smooth(__global const float *x, __global float *y, uint n)
{
    const size_t i = get_global_id(0);
    if (i < n)
        y[i] = x[i + 2] / 3 + x[i + 1] / 3 + x[i] / 3;
}
