#ifndef CLG_ELEMENT
#define CLG_ELEMENT uint
#endif

// Merges each pair of sorted runs. A key's place is its place in its own run plus the number of
// keys in the other run that go before it; among equals, those of the left run go first.
__kernel void merge(__global const CLG_ELEMENT *from, __global CLG_ELEMENT *to, uint run, uint n)
{
    const uint i = get_global_id(0);
    if (i >= n)
        return;
    const CLG_ELEMENT key = from[i];
    const uint own = i & ~(run - 1), other = own ^ run;
    const bool in_right_run = i & run;
    uint low = other, high = min(other + run, n);
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (from[middle] < key || (from[middle] == key && in_right_run))
            low = middle + 1;
        else
            high = middle;
    }
    to[min(own, other) + (i - own) + (low - other)] = key;
}
