// A row of the result is `height` long, not `width`.
__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height && x * width + y < width * height)
        transposed[x * width + y] = matrix[y * width + x];
}
