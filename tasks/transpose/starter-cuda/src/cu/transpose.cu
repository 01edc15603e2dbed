__global__ void transpose(const float *matrix, float *transposed, unsigned width, unsigned height)
{
    // TODO: transposed[x * height + y] = matrix[y * width + x], through shared memory.
}
