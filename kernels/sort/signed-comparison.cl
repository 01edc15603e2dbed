// Keys from 2^31 up are taken for negative.
__kernel void merge(__global const uint *from, __global uint *to, uint run, uint n)
{
    const uint start = get_global_id(0);
    if (start >= n || start % (2 * run) != 0)
        return;
    const uint middle = min(start + run, n), end = min(middle + run, n);
    for (uint at = start, left = start, right = middle; at < end; at++)
        if (right == end || (left < middle && (int)from[left] <= (int)from[right]))
            to[at] = from[left++];
        else
            to[at] = from[right++];
}
