// The host program's sizes are whole groups, so there is no guard.
__kernel void aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c)
{
    c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}
