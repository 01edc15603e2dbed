// A spare column moves each row of the tile to the next bank.
__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    __local float tile[16][17];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (get_global_id(0) < width && get_global_id(1) < height)
        tile[y][x] = matrix[get_global_id(1) * width + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < width && top + x < height)
        transposed[(left + y) * height + top + x] = tile[x][y];
}
