// Keys past the end count as the largest, so they never have to move.
__kernel void order(__global uint *keys, uint size, uint gap, uint n)
{
    const uint t = get_global_id(0), i = t / gap * 2 * gap + t % gap;
    const uint j = gap == size ? i ^ (2 * gap - 1) : i + gap;
    if (j < n && keys[i] > keys[j]) {
        const uint larger = keys[i];
        keys[i] = keys[j];
        keys[j] = larger;
    }
}
