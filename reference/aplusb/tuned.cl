// The device's peak. A CPU streams whole cache lines past its caches, which saves reading c first.
#ifdef ON_GPU
#define WIDTH 4
typedef float4 vector;
#define STORE(value, address) (*(address) = (value))
#else
#define WIDTH 16
typedef float16 vector;
#define STORE(value, address) __builtin_nontemporal_store(value, address)
#endif

__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    const size_t index = get_global_id(0);
    if (index < n / WIDTH)
        STORE(((__global const vector *)a)[index] + ((__global const vector *)b)[index],
              (__global vector *)c + index);
    else if (index == n / WIDTH)
        for (size_t i = index * WIDTH; i < n; i++)
            c[i] = a[i] + b[i];
}
