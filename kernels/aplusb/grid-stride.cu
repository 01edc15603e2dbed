// A grid-stride loop is right for a grid of any size.
__global__ void aplusb(const float *a, const float *b, float *c, unsigned n)
{
    const unsigned stride = gridDim.x * blockDim.x;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
        c[i] = a[i] + b[i];
}
