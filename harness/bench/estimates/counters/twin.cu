// Runs an OpenCL kernel as CUDA, since Nsight Compute profiles nothing else.
#include <initializer_list>

#define __kernel __global__
#define __global
#define __local __shared__
#define reqd_work_group_size(x, y, z)
#define get_local_id(d) (d ? threadIdx.y : threadIdx.x)
#define get_group_id(d) (d ? blockIdx.y : blockIdx.x)
#define get_local_size(d) (d ? blockDim.y : blockDim.x)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
#include "kernel.cl"

int main()
{
    const uint size[] = {SHAPE}, n = size[0];
    float *a, *b, *c;
    for (float **buffer : {&a, &b, &c})
        if (cudaMalloc(buffer, 1 << 30) || cudaMemset(*buffer, 1, 1 << 30))
            return 1;
#if defined STRIDE
    aplusb<<<(n + 127) / 128, 128>>>(a, b, c, n);
#elif defined SIDE
    transpose<<<dim3(n / SIDE, size[1] / SIDE), dim3(SIDE, SIDE)>>>(a, b, n, size[1]);
#elif defined R
    matmul<<<dim3(size[1] / T, n / T), dim3(16, 16)>>>(a, b, c, n, size[1], size[2]);
#else
    sum<<<(n + 255) / 256, 256>>>((uint *)a, (uint *)b, n);
#endif
    return cudaDeviceSynchronize();
}
