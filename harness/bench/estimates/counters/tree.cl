/* A level's additions go to every few work-items or, if PACKED, to the first ones. */
__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint part[256];
    const uint id = get_local_id(0), i = get_global_id(0);
    part[id] = i < n ? values[i] : 0;
    for (uint gap = 1; gap < get_local_size(0); gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint at = PACKED ? 2 * gap * id : id;
        if (PACKED ? at < get_local_size(0) : id % (2 * gap) == 0)
            part[at] += part[at + gap];
    }
    if (id == 0)
        atomic_add(total, part[0]);
}
