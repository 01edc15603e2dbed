// A vector built from two smaller ones has no unset part.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t i = get_global_id(0);
    if (i < n) {
        const float2 left = a[i], right = b[i];
        const float4 both = (float4)(left, right);
        c[i] = both.x + both.w;
    }
}
