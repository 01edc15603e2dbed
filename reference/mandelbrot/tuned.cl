// An orbit that has left never returns, so it is tested only once in BURST steps, and the burst in
// which it left is taken again step by step.
#define STEP(type, x, y, cx, cy)                                                                   \
    do {                                                                                           \
        const type rest = cx - y * y;                                                              \
        y = (x + x) * y + cy;                                                                      \
        x = x * x + rest;                                                                          \
    } while (0)

#if GPU

__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    const float cx = xs[column], cy = ys[row];
    float x = 0, y = 0;
    uint count = 0;
    for (; count + BURST <= iterations; count += BURST) {
        float ahead_x = x, ahead_y = y;
#pragma unroll
        for (uint i = 0; i < BURST; i++)
            STEP(float, ahead_x, ahead_y, cx, cy);
        if (!(ahead_x * ahead_x + ahead_y * ahead_y <= 4))
            break;
        x = ahead_x;
        y = ahead_y;
    }
    for (; count < iterations; count++) {
        STEP(float, x, y, cx, cy);
        if (x * x + y * y > 4)
            break;
    }
    counts[row * width + column] = count;
}

#else

static bool any_set(int16 mask)
{
    const long8 pairs = as_long8(mask);
    const long4 four = pairs.lo | pairs.hi;
    return (four.x | four.y | four.z | four.w) != 0;
}

// A work-item follows 16 points on each of two rows: a step is a chain of dependent operations, and
// several chains keep the vector units busy.
__kernel void mandelbrot(__global const float *xs, __global const float *ys, __global float *counts,
                         uint width, uint height, uint iterations)
{
    const uint left = get_global_id(0) * 16, top = get_global_id(1) * 2;
    float lanes[16];
    for (uint i = 0; i < 16; i++)
        lanes[i] = xs[left + i < width ? left + i : left];
    const float16 cx = vload16(0, lanes);
    const float cy[2] = {ys[top], ys[top + 1 < height ? top + 1 : top]};
    float16 x[2] = {0, 0}, y[2] = {0, 0};
    int16 count[2] = {0, 0};

    uint done = 0;
    for (; done + BURST <= iterations; done += BURST) {
        float16 ahead_x[2] = {x[0], x[1]}, ahead_y[2] = {y[0], y[1]};
#pragma unroll
        for (uint i = 0; i < 2 * BURST; i++)
            STEP(float16, ahead_x[i % 2], ahead_y[i % 2], cx, cy[i % 2]);
        int16 moved = 0;
#pragma unroll
        for (uint r = 0; r < 2; r++) {
            const int16 inside = ahead_x[r] * ahead_x[r] + ahead_y[r] * ahead_y[r] <= 4;
            x[r] = inside ? ahead_x[r] : x[r];
            y[r] = inside ? ahead_y[r] : y[r];
            count[r] += inside & BURST;
            moved |= inside;
        }
        if (!any_set(moved))
            break;
    }
    for (uint i = 0; i < BURST; i++)
#pragma unroll
        for (uint r = 0; r < 2; r++) {
            STEP(float16, x[r], y[r], cx, cy[r]);
            count[r] -= (x[r] * x[r] + y[r] * y[r] <= 4) & (count[r] < (int)iterations);
        }

#pragma unroll
    for (uint r = 0; r < 2; r++) {
        vstore16(convert_float16(count[r]), 0, lanes);
        for (uint i = 0; i < 16 && left + i < width && top + r < height; i++)
            counts[(top + r) * width + left + i] = lanes[i];
    }
}

#endif
