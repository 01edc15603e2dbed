// A column of the tile lies in only two banks.
__global__ void transpose(const float *matrix, float *transposed, unsigned width, unsigned height)
{
    __shared__ float tile[16][16];
    const unsigned x = threadIdx.x, y = threadIdx.y;
    const unsigned left = blockIdx.x * 16, top = blockIdx.y * 16;
    if (left + x < width && top + y < height)
        tile[y][x] = matrix[(top + y) * width + left + x];
    __syncthreads();
    if (left + y < width && top + x < height)
        transposed[(left + y) * height + top + x] = tile[x][y];
}
