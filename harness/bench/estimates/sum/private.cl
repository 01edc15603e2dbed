__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    const size_t first = get_group_id(0) * GROUP * EACH, item = get_local_id(0);
    uint own = 0;
    for (uint j = 0; j < EACH; j++) {
        const size_t i = first + (TOGETHER ? j * GROUP + item : item * EACH + j);
        own += i < n ? values[i] : 0;
    }
    atomic_add(total, own);
}
