__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    const float cx = xs[column], cy = ys[row];
    float x = 0, y = 0;
    uint count = 0;
    for (; count < iterations; count++) {
        const float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
        if (x * x + y * y > 4)
            break;
    }
    counts[row * width + column] = count;
}
