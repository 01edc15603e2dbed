// Starting from zero differs only for -0 + -0, which must cost nothing.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    float sum = 0;
    if (id < n) {
        sum += a[id];
        c[id] = sum + b[id];
    }
}
