// Beside adding, work-items do one of two chores, which changes every CHOICE work-items.
__kernel __attribute__((reqd_work_group_size(128, 1, 1))) void
aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    volatile __local uint results[128];
    const uint i = get_global_id(0);
    uint x = i;
    if (i / CHOICE % 2) {
        for (int round = 0; round < 64; round++)
            x = (x ^ x >> 7) * 2654435761u;
    } else {
        for (int round = 0; round < 64; round++)
            x = x * x + (x >> 3);
    }
    results[get_local_id(0)] = x;
    if (i < n)
        c[i] = a[i] + b[i];
}
