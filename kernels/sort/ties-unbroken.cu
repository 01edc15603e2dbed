// Equal keys of the two runs take the same place.
__global__ void merge(const unsigned *from, unsigned *to, unsigned run, unsigned n)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const unsigned key = from[i], own = i & ~(run - 1), other = own ^ run;
    unsigned low = other, high = min(other + run, n);
    while (low < high) {
        const unsigned middle = low + (high - low) / 2;
        if (from[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    to[min(own, other) + (i - own) + (low - other)] = key;
}
