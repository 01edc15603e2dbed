// Four elements for each work-item, in groups of 64.
__attribute__((reqd_work_group_size(64, 1, 1)))
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t id = get_global_id(0);
    if (4 * id + 4 <= n)
        vstore4(vload4(id, a) + vload4(id, b), id, c);
    else
        for (size_t i = 4 * id; i < n; i++)
            c[i] = a[i] + b[i];
}
