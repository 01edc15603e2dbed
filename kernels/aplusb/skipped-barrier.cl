// The last group's spare work-items never reach the barrier.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (id >= n)
        return;
    c[id] = a[id] + b[id];
    barrier(CLK_GLOBAL_MEM_FENCE);
}
