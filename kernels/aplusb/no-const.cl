// Right, but the inputs could be const.
kernel void aplusb(global float *x, global float *y, global float *z, int count)
{
    const int id = get_global_id(0);
    if (id < count)
        z[id] = x[id] + y[id];
}
