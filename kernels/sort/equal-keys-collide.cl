// Equal keys of the two runs are given the same place.
__kernel void merge(__global const uint *from, __global uint *to, uint run, uint n)
{
    const uint i = get_global_id(0), own = i / run * run, other = own ^ run;
    if (i >= n)
        return;
    uint smaller = 0;
    for (uint step = run; step > 0; step /= 2) {
        const uint probe = smaller + step - 1;
        if (probe < run && other + probe < n && from[other + probe] < from[i])
            smaller += step;
    }
    to[min(own, other) + i - own + smaller] = from[i];
}
