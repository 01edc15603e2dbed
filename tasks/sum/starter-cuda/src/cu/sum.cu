__global__ void sum(const unsigned *values, unsigned *total, unsigned n)
{
    // TODO: add up the values of this block, then add the result to *total.
}
