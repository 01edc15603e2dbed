// A lane with no source gets its own value from the shuffle, and adds it.
__global__ void scan_groups(const unsigned *values, unsigned *sums, unsigned *totals, unsigned n)
{
    __shared__ unsigned warp_totals[8];
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned sum = i < n ? values[i] : 0;
    for (unsigned reach = 1; reach < 32; reach *= 2) {
        const unsigned before = __shfl_up_sync(0xffffffff, sum, reach);
        sum += before;
    }
    if (lane == 31)
        warp_totals[warp] = sum;
    __syncthreads();
    for (unsigned other = 0; other < warp; other++)
        sum += warp_totals[other];
    if (i < n)
        sums[i] = sum;
    if (threadIdx.x == blockDim.x - 1)
        totals[blockIdx.x] = sum;
}

__global__ void add_carries(const unsigned *carries, unsigned *sums, unsigned n)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x > 0 && i < n)
        sums[i] += carries[blockIdx.x - 1];
}
