// Neighbouring work-items write a whole row apart.
__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    const uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        transposed[x * height + y] = matrix[y * width + x];
}
