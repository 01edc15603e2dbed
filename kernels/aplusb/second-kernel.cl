// A second kernel with no parameters, which NVIDIA's compiler cannot describe.
__kernel void idle() {}

__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id >= n)
        return;
    c[id] = a[id] + b[id];
}
