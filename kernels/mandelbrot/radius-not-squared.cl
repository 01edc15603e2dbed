// It compares the square of |z| with 2.
__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    const float2 c = (float2)(xs[column], ys[row]);
    float2 z = 0;
    uint count = 0;
    while (count < iterations) {
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        if (dot(z, z) > 2)
            break;
        count++;
    }
    counts[row * width + column] = count;
}
