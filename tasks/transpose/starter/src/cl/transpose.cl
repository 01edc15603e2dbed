__kernel void transpose(__global const float *matrix, __global float *transposed, uint width,
                        uint height)
{
    // TODO: transposed[x * height + y] = matrix[y * width + x], through local memory.
}
