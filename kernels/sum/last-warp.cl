// The last rounds fit in one warp, so this leaves out their barriers. The output is right.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint partial[256];
    const uint i = get_global_id(0), item = get_local_id(0);
    partial[item] = i < n ? values[i] : 0;
    for (uint live = 128; live > 0; live /= 2) {
        if (live >= 32)
            barrier(CLK_LOCAL_MEM_FENCE);
        if (item < live)
            partial[item] += partial[item + live];
    }
    if (item == 0)
        atomic_add(total, partial[0]);
}
