// These do what a tool may object to, but their output is the same whatever happens.

KERNEL(all_write_the_same_value)
{
    __shared__ uint flag;
    flag = 1;
    __syncthreads();
    out[i] = flag + in[i];
}
KERNEL(copies_unset_values_and_ignores_them)
{
    zeros[i] = unset[i];
    out[i] = in[i];
}
KERNEL(loads_a_matrix_with_no_syncwarp)
{
    __shared__ __align__(32) half h[2][256];
    for (uint k = lane; k < 256; k += 32)
        h[t / 32][k] = float(in[k]);
    Sums sums;
    square(sums, h[t / 32], 16);
    out[i] = sums.x[0];
}
