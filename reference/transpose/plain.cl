#define TILE 16

// A group turns one tile in local memory, so that it both reads and writes along rows. Row y of
// the tile is rotated by y places, which spreads each column over the banks.
__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    __local float tile[TILE][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + x < width && top + y < height)
        tile[y][(x + y) % TILE] = matrix[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < height && left + y < width)
        transposed[(left + y) * height + top + x] = tile[x][(x + y) % TILE];
}
