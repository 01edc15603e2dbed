// Neighbouring work-items take elements CHOICE apart.
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const uint i = get_global_id(0), rows = n / CHOICE;
    const uint j = i < rows * CHOICE ? i % rows * CHOICE + i / rows : i;
    if (j < n)
        c[j] = a[j] + b[j];
}
