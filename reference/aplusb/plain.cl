// One work-item for each element. Students' bandwidth is scored against this.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t index = get_global_id(0);
    if (index < n)
        c[index] = a[index] + b[index];
}
