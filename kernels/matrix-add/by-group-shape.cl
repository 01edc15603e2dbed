// One body serves both kernels: only the shape of the group differs.
__attribute__((reqd_work_group_size(256, 1, 1))) __kernel void
aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c, uint width,
                   uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = y * width + x;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}

// A group runs down a column.
__attribute__((reqd_work_group_size(1, 256, 1))) __kernel void
aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c, uint width,
                  uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    const uint i = y * width + x;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}
