// A bitonic network whose comparisons all ascend, so that it needs no padding to a power of two.
__kernel void exchange(__global uint *keys, uint reach, uint flip, uint n)
{
    const uint pair = get_global_id(0);
    const uint low = pair + (pair & ~(reach - 1)), high = low ^ flip;
    if (high < n) {
        const uint first = keys[low], second = keys[high];
        keys[low] = min(first, second);
        keys[high] = max(first, second);
    }
}
