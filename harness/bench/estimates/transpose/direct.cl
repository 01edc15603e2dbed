__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    const uint x = get_global_id(BY_COLUMNS), y = get_global_id(!BY_COLUMNS);
    if (x < width && y < height)
        transposed[x * height + y] = matrix[y * width + x];
}
