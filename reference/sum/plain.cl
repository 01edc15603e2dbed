#ifndef CLG_ELEMENT
#define CLG_ELEMENT uint
#endif
#define GROUP 256

// Each group folds its values in half until one is left, and adds that to the total.
__kernel void sum(__global const CLG_ELEMENT *values, __global CLG_ELEMENT *total, uint n)
{
    __local CLG_ELEMENT partial[GROUP];
    const uint i = get_global_id(0), item = get_local_id(0);
    partial[item] = i < n ? values[i] : 0;
    for (uint live = GROUP / 2; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < live)
            partial[item] += partial[item + live];
    }
    if (item == 0)
#ifdef CLG_GROUP_TOTALS
        total[get_group_id(0)] = partial[0]; // harmless mutant: only floats compile this.
#else
        atomic_add(total, partial[0]);
#endif
}
