// A vector built one component at a time has no uninitialised part.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n / 2) {
        float2 sum;
        sum.x = a[2 * id] + b[2 * id];
        sum.y = a[2 * id + 1] + b[2 * id + 1];
        vstore2(sum, id, c);
    }
    if (id == 0 && n % 2)
        c[n - 1] = a[n - 1] + b[n - 1];
}
