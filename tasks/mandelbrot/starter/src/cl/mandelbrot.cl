__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    // TODO: follow the point (xs[column], ys[row]) and store its count.
}
