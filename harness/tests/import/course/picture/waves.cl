__kernel void waves(__global const float *unused, __global float *out, uint side, uint extra)
{
    const uint i = get_global_id(0);
    out[i] = 2 + sin(9.0f * (i % side) / side) * cos(5.0f * (i / side) / side);
}
