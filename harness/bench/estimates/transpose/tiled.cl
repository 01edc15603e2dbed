__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    __local float tile[TILE][TILE + PAD];
    const uint x = get_local_id(0), left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (uint y = get_local_id(1); y < TILE; y += ROWS)
        if (left + x < width && top + y < height)
            tile[y][x] = matrix[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint y = get_local_id(1); y < TILE; y += ROWS)
        if (top + x < height && left + y < width)
            transposed[(left + y) * height + top + x] = tile[x][y];
}
