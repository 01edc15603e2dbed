// Each work-item finds where its EACH keys of a merge start, and merges them.
__kernel void merge(__global const uint *from, __global uint *to, uint run, uint n)
{
    for (uint at = get_global_id(0) * EACH, end = min(at + EACH, n); at < end;) {
        const uint left = at & ~(2 * run - 1), right = min(left + run, n), last = min(right + run, n);
        uint low = max((int)(at - left - (last - right)), 0), high = min(at - left, right - left);
        while (low < high) {
            const uint middle = (low + high) / 2;
            if (from[left + middle] <= from[right + at - left - middle - 1])
                low = middle + 1;
            else
                high = middle;
        }
        for (uint i = left + low, j = right + at - left - low; at < min(end, last); at++)
            to[at] = j == last || (i < right && from[i] <= from[j]) ? from[i++] : from[j++];
    }
}
