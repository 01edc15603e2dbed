// Neighbouring work-items take neighbouring elements of a row.
__kernel void aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c,
                                 uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const uint i = y * width + x;
    c[i] = a[i] + b[i];
}

// Neighbouring work-items take elements that lie `height` apart.
__kernel void aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c,
                                uint width, uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const uint i = x * height + y;
    c[i] = a[i] + b[i];
}
