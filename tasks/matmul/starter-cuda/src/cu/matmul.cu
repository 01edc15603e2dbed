__global__ void matmul(const float *a, const float *b, float *c, unsigned m, unsigned n, unsigned k)
{
    // TODO: c = a b, where a has m rows of k and b has k rows of n.
}
