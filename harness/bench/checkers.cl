// The kernels that checkers.c times. They take what the tests' kernels take.
#define KERNEL(name)                                                                               \
    __kernel void name(__global const uint *in, __global uint *out, __global uint *zeros,          \
                       __global uint *unset)

KERNEL(add)
{
    const size_t i = get_global_id(0);
    out[i] = as_uint(as_float(in[i]) + as_float(in[get_global_size(0) + i]));
}

KERNEL(tree_sum)
{
    __local uint part[256];
    const uint l = get_local_id(0);
    part[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 128; gap > 0; gap /= 2) {
        if (l < gap)
            part[l] += part[l + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        out[get_group_id(0)] = part[0];
}

KERNEL(tiled_multiply)
{
    __local float a[16][16], b[16][16];
    const uint n = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
    const uint x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (uint start = 0; start < n; start += 16) {
        a[y][x] = as_float(in[row * n + start + x]);
        b[y][x] = as_float(in[n * n + (start + y) * n + column]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; k++)
            sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = as_uint(sum);
}
