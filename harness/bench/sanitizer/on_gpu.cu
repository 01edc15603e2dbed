// Runs the named kernels, and prints a checksum of each one's output. `compare` writes kernels.inc.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common.cuh"
#include "faulty.cuh"
#include "harmless.cuh"
#include "right.cuh"
#undef i

static const struct {
    const char *name;
    void (*run)(const uint *, uint *, uint *, uint *);
} kernels[] = {
#include "kernels.inc"
};

static uint *on_gpu(const uint *words)
{
    uint *copy = nullptr;
    cudaMalloc(&copy, N * sizeof *copy);
    if (words)
        cudaMemcpy(copy, words, N * sizeof *copy, cudaMemcpyHostToDevice);
    return copy;
}

int main(int count, char **names)
{
    for (int n = 1; n < count; n++)
        for (const auto &kernel : kernels) {
            if (strcmp(kernel.name, names[n]) != 0)
                continue;
            uint in[N], out[N], zeros[N] = {}, sum = 0;
            for (uint k = 0; k < N; k++)
                in[k] = k * k % 251, out[k] = 0;
            uint *result = on_gpu(out);
            kernel.run<<<N / BLOCK, BLOCK>>>(on_gpu(in), result, on_gpu(zeros), on_gpu(nullptr));
            const cudaError_t status = cudaMemcpy(out, result, sizeof out, cudaMemcpyDeviceToHost);
            for (uint word : out)
                sum = sum * 31 + word;
            printf("%s %08x %s\n", kernel.name, sum, cudaGetErrorName(status));
        }
    return 0;
}
