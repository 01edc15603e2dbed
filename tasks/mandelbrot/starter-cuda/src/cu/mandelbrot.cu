__global__ void mandelbrot(const float *xs, const float *ys, float *counts, unsigned width,
                           unsigned height, unsigned iterations)
{
    // TODO: follow the point (xs[column], ys[row]) and store its count.
}
