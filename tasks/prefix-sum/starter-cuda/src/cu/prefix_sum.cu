__global__ void scan_groups(const unsigned *values, unsigned *sums, unsigned *totals, unsigned n)
{
    // TODO: scan this block's 256 values into sums, and store their total.
}

__global__ void add_carries(const unsigned *carries, unsigned *sums, unsigned n)
{
    // TODO: in every block but the first, add carries[block - 1] to the sums.
}
