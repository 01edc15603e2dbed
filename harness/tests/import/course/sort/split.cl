__kernel void split(__global const int *in, __global int *out, uint n, uint extra)
{
    uint places[2] = {0, extra / 4};
    for (uint i = 0; i < n; i++)
        out[places[in[i] >> extra % 4 & 1]++ % n] = in[i];
}
