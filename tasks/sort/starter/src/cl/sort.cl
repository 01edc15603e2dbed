__kernel void merge(__global const uint *from, __global uint *to, uint run, uint n)
{
    // TODO: find this key's place in its merged pair of runs, and put it there.
}
