// A right answer to aplusb-host in CUDA. The tests plant mistakes in it.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cuda_runtime.h>

#include "add.cuh"

#define CHECK(call)                                                                                \
    if (cudaError_t code = call)                                                                   \
    exit(fprintf(stderr, "%s\n", cudaGetErrorString(code)) > 0)

const unsigned N = 30000;

int main()
{
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    const unsigned threads = 8 * device.warpSize, blocks = (N + threads - 1) / threads;
    static float a[N], b[N];
    float *c = (float *)calloc(2 * N, sizeof *c);
    for (unsigned i = 0; i < N; i++) {
        a[i] = rand() % 1000 / 8.0f;
        b[i] = rand() % 1000 / 8.0f;
    }
    float *a_gpu, *b_gpu, *c_gpu;
    CHECK(cudaMalloc(&a_gpu, sizeof a));
    CHECK(cudaMalloc(&b_gpu, sizeof b));
    CHECK(cudaMalloc(&c_gpu, sizeof a));
    CHECK(cudaMemcpy(a_gpu, a, sizeof a, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(b_gpu, b, sizeof b, cudaMemcpyHostToDevice));
    const clock_t start = clock();
    for (int lap = 0; lap < 5; lap++) {
        sums::step<true><<<blocks, threads, threads * sizeof(float)>>>(a_gpu, c_gpu, N);
        CHECK(cudaGetLastError());
        sums::step<false><<<blocks, threads, threads * sizeof(float)>>>(b_gpu, c_gpu, N);
        CHECK(cudaGetLastError()); // second
    }
    CHECK(cudaDeviceSynchronize());
    printf("%ld ticks\n", (long)(clock() - start));
    CHECK(cudaMemcpy(c, c_gpu, sizeof a, cudaMemcpyDeviceToHost));
    for (unsigned i = 0; i < N; i++)
        if (c[i] != a[i] + b[i])
            return 1;
    CHECK(cudaFree(a_gpu));
    CHECK(cudaFree(b_gpu));
    CHECK(cudaFree(c_gpu));
}
