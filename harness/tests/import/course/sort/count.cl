__kernel void count_zeros(__global const int *in, __global uint *out, uint n, uint bit)
{
    uint zeros = 0;
    for (uint i = 0; i < n; i++)
        zeros += !(in[i] >> bit & 1);
    *out = zeros;
}
