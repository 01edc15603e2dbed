__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint part[GROUP];
    const size_t first = get_group_id(0) * GROUP * EACH, item = get_local_id(0);
    uint own = 0;
    for (uint j = 0; j < EACH; j++)
        if (first + j * GROUP + item < n)
            own += values[first + j * GROUP + item];
    part[item] = own;
    for (uint gap = 1; gap < GROUP; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (STRIDED && 2 * gap * item < GROUP)
            part[2 * gap * item] += part[2 * gap * item + gap];
        if (!STRIDED && item < GROUP / 2 / gap)
            part[item] += part[item + GROUP / 2 / gap];
    }
    if (item == 0)
        atomic_add(total, part[0]);
}
