__kernel void smooth(__global const float *x, __global float *y, uint n)
{
    // TODO: y[i] is the mean of x[i], x[i + 1] and x[i + 2].
}
