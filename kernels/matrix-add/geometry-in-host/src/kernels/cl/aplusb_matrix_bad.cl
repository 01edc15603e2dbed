// A work-item walks along a row of its own.
__kernel void aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c,
                                uint width)
{
    for (size_t i = get_global_id(0) * width; i < (get_global_id(0) + 1) * width; i++)
        c[i] = a[i] + b[i];
}
