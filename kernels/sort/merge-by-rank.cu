// A key goes after the smaller keys of the other run, and after equal ones on its left.
__global__ void merge(const unsigned *from, unsigned *to, unsigned run, unsigned n)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const unsigned key = from[i], own = i & ~(run - 1), other = own ^ run;
    unsigned low = other, high = min(other + run, n);
    while (low < high) {
        const unsigned middle = low + (high - low) / 2;
        if (other < own ? from[middle] <= key : from[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    to[min(own, other) + (i - own) + (low - other)] = key;
}
