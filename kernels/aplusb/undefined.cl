// Declares a function and never defines it.
float add(float left, float right);
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n)
        c[id] = add(a[id], b[id]);
}
