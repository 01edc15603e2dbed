// A square tile of TILE, whose rows are padded by CHOICE words.
__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
transpose(__global const float *matrix, __global float *transposed, uint width, uint height)
{
    __local float tile[TILE][TILE + CHOICE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + x < width && top + y < height)
        tile[y][x] = matrix[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < height && left + y < width)
        transposed[(left + y) * height + top + x] = tile[x][y];
}
