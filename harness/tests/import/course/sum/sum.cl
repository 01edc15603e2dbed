__kernel void sum_atomic(__global const ELEMENT *in, __global uint *out, uint n, uint extra)
{
    if (get_global_id(0) < n)
        atomic_add(out, in[get_global_id(0)]);
}

__kernel void sum_coalesced(__global const ELEMENT *in, __global ELEMENT *out, uint n, uint extra)
{
    __local ELEMENT tile[256];
    const uint i = get_global_id(0), item = get_local_id(0);
    tile[item] = i < n ? in[i] : 0;
    for (uint live = 128; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < live)
            tile[item] += tile[item + live];
    }
    if (item == 0)
        out[i / 256] = tile[0];
}
