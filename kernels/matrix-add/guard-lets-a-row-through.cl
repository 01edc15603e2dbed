// Row `height` does not exist.
__kernel void aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c,
                                 uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = y * width + x;
    if (x < width && y <= height)
        c[i] = a[i] + b[i];
}

// This one is right.
__kernel void aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c,
                                uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = x * height + y;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}
