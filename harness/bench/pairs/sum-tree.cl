// Four ways to add up a group's values.
#define HALVES 0
#define MODULO 1
#define STRIDED 2
#define ATOMICS 3

__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    __local uint partial[256];
    const uint i = get_global_id(0), item = get_local_id(0);
    partial[item] = i < n ? values[i] : 0;
    for (uint step = 1; step < (CHOICE == ATOMICS ? 1 : 256); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
#if CHOICE == MODULO
        if ((item & (2 * step - 1)) == 0)
            partial[item] += partial[item + step];
#elif CHOICE == STRIDED
        if (item < 128 / step)
            partial[2 * step * item] += partial[2 * step * item + step];
#else
        if (item < 128 / step)
            partial[item] += partial[item + 128 / step];
#endif
    }
    if (item < (CHOICE == ATOMICS ? 256 : 1))
        atomic_add(total, partial[item]);
}
