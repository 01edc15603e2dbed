__global__ void spmv(const unsigned *row_starts, const unsigned *columns, const float *values,
                     const float *x, float *y, unsigned rows)
{
    // TODO: add up values[i] * x[columns[i]] over this row's entries.
}
