__kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) void
transpose(__global const float *matrix, __global float *transposed, uint width, uint height)
{
    __local float tile[SIDE][SIDE + PAD];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint left = get_group_id(0) * SIDE, top = get_group_id(1) * SIDE;
    if (left + x < width && top + y < height)
        tile[y][x] = matrix[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < width && top + x < height)
        transposed[(left + y) * height + top + x] = tile[x][y];
}
