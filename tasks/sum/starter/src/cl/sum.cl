__kernel void sum(__global const uint *values, __global uint *total, uint n)
{
    // TODO: add up the values of this group, then add the result to *total.
}
