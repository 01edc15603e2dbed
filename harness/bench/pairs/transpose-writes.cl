// A padded tile is written out along the rows of the result, or with CHOICE down its columns.
__kernel __attribute__((reqd_work_group_size(16, 16, 1))) void
transpose(__global const float *matrix, __global float *transposed, uint width, uint height)
{
    __local float tile[16][17];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < width && top + y < height)
        tile[y][x] = matrix[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint row = CHOICE ? x : y, column = CHOICE ? y : x;
    if (top + column < height && left + row < width)
        transposed[(left + row) * height + top + column] = tile[column][row];
}
