// The rows lie end to end, so the matrices are added as arrays, SPAN elements to a work-item.
__kernel void aplusb_matrix_good(__global const uint *restrict a, __global const uint *restrict b,
                                 __global uint *restrict c, uint n)
{
    const size_t item = get_global_id(0);
    if ((item + 1) * SPAN > n) {
        for (size_t i = item * SPAN; i < n; i++)
            c[i] = a[i] + b[i];
        return;
    }
#if GPU
    ((__global uint4 *)c)[item] =
        ((__global const uint4 *)a)[item] + ((__global const uint4 *)b)[item];
#else
    // A streaming store spares the CPU from reading the line that it is about to replace.
    for (size_t i = item * (SPAN / 8); i < (item + 1) * (SPAN / 8); i++)
        __builtin_nontemporal_store(((__global const uint8 *)a)[i] + ((__global const uint8 *)b)[i],
                                    (__global uint8 *)c + i);
#endif
}

// Down the columns, a whole row apart.
__kernel void aplusb_matrix_bad(__global const uint *a, __global const uint *b, __global uint *c,
                                uint width, uint height)
{
    const size_t item = get_global_id(0), column = item / height;
    if (column < width) {
        const size_t i = item % height * width + column;
        c[i] = a[i] + b[i];
    }
}
