__global__ void merge(const unsigned *from, unsigned *to, unsigned run, unsigned n)
{
    // TODO: find this key's place in its merged pair of runs, and put it there.
}
