// One group in 32 does the work. Each work-item adds 32 values, 256 apart or with CHOICE adjacent.
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint partial[256];
    const uint item = get_local_id(0), start = get_group_id(0) * 256 * 32;
    if (get_group_id(0) > n / (256 * 32))
        return;
    uint sum = 0;
    for (uint k = 0; k < 32; k++) {
        const uint i = start + (CHOICE ? item * 32 + k : k * 256 + item);
        sum += i < n ? values[i] : 0;
    }
    partial[item] = sum;
    for (uint live = 128; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < live)
            partial[item] += partial[item + live];
    }
    if (item == 0)
        atomic_add(total, partial[0]);
}
