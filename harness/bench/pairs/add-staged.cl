// The sums pass through local memory, where neighbours' slots are CHOICE words apart.
__kernel __attribute__((reqd_work_group_size(128, 1, 1))) void
aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    volatile __local float slots[128 * 32];
    const uint i = get_global_id(0), slot = get_local_id(0) * CHOICE;
    if (i >= n)
        return;
    slots[slot] = a[i] + b[i];
    for (int pass = 0; pass < 4; pass++)
        slots[slot] = -slots[slot];
    c[i] = slots[slot];
}
