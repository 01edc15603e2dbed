// Forgets the elements after the last whole vector.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id < n / 8)
        vstore8(vload8(id, a) + vload8(id, b), id, c);
}
