// Only the first warp of each block adds its sum to the total.
__global__ void sum(const unsigned *values, unsigned *total, unsigned n)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned value = i < n ? values[i] : 0;
    for (unsigned reach = 16; reach > 0; reach /= 2)
        value += __shfl_down_sync(0xffffffff, value, reach);
    if (threadIdx.x == 0)
        atomicAdd(total, value);
}
