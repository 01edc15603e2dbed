// Neighbouring threads go along a row in one kernel, and far apart in the other.
__global__ void aplusb_matrix_good(const unsigned *a, const unsigned *b, unsigned *c,
                                   unsigned width, unsigned height)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned i = y * width + x;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}

__global__ void aplusb_matrix_bad(const unsigned *a, const unsigned *b, unsigned *c, unsigned width,
                                  unsigned height)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned i = x * height + y;
    if (x < width && y < height)
        c[i] = a[i] + b[i];
}
