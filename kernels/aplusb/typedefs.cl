// Typedefs, a second kernel, and the size and the output first.
typedef ulong size_type;
typedef float real;

__kernel void unused(__global int *p)
{
    *p = 0;
}

__kernel void aplusb(size_type size, __global real *sum, __global const real *left,
                     __global const real *right)
{
    const size_t id = get_global_id(0);
    if (id < size)
        sum[id] = left[id] + right[id];
}
