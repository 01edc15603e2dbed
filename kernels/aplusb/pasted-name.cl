// Calls a built-in function whose name appears nowhere in the file.
#define JOIN(left, right) left##right
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = JOIN(f, ma)(a[id], 1.0f, b[id]);
}
