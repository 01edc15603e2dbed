__kernel void matmul(__global const float *a, __global const float *b, __global float *c, uint m,
                     uint n, uint k)
{
    // TODO: c = a b, where a has m rows of k and b has k rows of n.
}
