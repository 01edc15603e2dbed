#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    REAL x = 0, y = 0;
    uint count = 0;
    for (uint step = 0; step < iterations; step++) {
        const REAL next = x * x - y * y + xs[column];
        y = 2 * x * y + ys[row];
        x = next;
        const bool is_inside = TEST == 0   ? x * x + y * y <= 4
                               : TEST == 1 ? length((float2)(x, y)) <= 2
                               : TEST == 2 ? sqrt(x * x + y * y) <= 2
                                           : pow(x, 2) + pow(y, 2) <= 4;
        if (STOPS && !is_inside)
            break;
        count += is_inside && count == step;
    }
    counts[row * width + column] = count;
}
