// A device function follows one point.
__device__ unsigned steps_inside(float2 c, unsigned iterations)
{
    float2 z = make_float2(0, 0);
    for (unsigned count = 0; count < iterations; count++) {
        z = make_float2(z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y);
        if (z.x * z.x + z.y * z.y > 4)
            return count;
    }
    return iterations;
}

__global__ void mandelbrot(const float *xs, const float *ys, float *counts, unsigned width,
                           unsigned height, unsigned iterations)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        counts[y * width + x] = steps_inside(make_float2(xs[x], ys[y]), iterations);
}
