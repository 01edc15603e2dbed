// This one is right.
__kernel void aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c,
                                 uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = y * width + x;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}

// Walking backwards touches the same sectors, so it is no worse.
__kernel void aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c,
                                uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = width * height - 1 - (y * width + x);
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}
