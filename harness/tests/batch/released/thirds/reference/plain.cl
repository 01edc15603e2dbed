// The simplest answer that deserves full marks. Speed is scored against it.
__kernel void smooth(__global const float *x, __global float *y, uint n)
{
    const size_t i = get_global_id(0);
    if (i < n)
        y[i] = (x[i] + x[i + 1] + x[i + 2]) / 3;
}
