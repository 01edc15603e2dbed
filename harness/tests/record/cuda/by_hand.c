/* main.cu as nvcc would translate it, for machines with no CUDA toolkit. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    unsigned x, y, z;
} dim3;

void *__cudaRegisterFatBinary(void *);
void __cudaRegisterFunction(void *, const void *, void *, const char *);
void __cudaRegisterFatBinaryEnd(void *, unsigned long, const void *);
int cudaMalloc(float **, size_t), cudaMallocManaged(float **, size_t), cudaFree(void *);
int cudaMemcpy(void *, const void *, size_t, int), cudaMemcpyToSymbol(void);
int cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
int cudaDeviceSynchronize(void);

#define QUOTED(text) #text
#define TEXT(macro) QUOTED(macro)
#define CHECK(call) ((call) ? exit(1) : (void)0)
#define LAUNCH(kernel, from)                                                                       \
    cudaLaunchKernel(&(kernel), (dim3){N / 256 + 1, 1, 1}, block, (void *[]){&(from), &c_gpu, &n}, \
                     256 * sizeof(float), NULL)

enum {
    N = 30000
};

static char first, second;

static void register_kernels(void)
{
    static const char *const note[4] = {"main.cu", TEXT(CLGRADE_COMMAND)};
    void *file = __cudaRegisterFatBinary(NULL);
    __cudaRegisterFunction(file, &first, NULL, "_ZN4sums4stepILb1EEEvPKfPfj");
    __cudaRegisterFunction(file, &second, NULL, "_ZN4sums4stepILb0EEEvPKfPfj");
    __cudaRegisterFatBinaryEnd(file, 0xC16AADE, note);
}

int main(void)
{
    register_kernels();
    const dim3 block = {256, 1, 1};
    unsigned n = N;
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
    CHECK(cudaMemcpy(a_gpu, a, sizeof a, 1));
    CHECK(cudaMemcpy(b_gpu, b, sizeof b, 1));
    const clock_t start = clock();
    CHECK(LAUNCH(first, a_gpu));
    CHECK(LAUNCH(second, b_gpu));
    CHECK(cudaDeviceSynchronize());
    printf("%ld ticks\n", (long)(clock() - start));
    CHECK(cudaMemcpy(c, c_gpu, sizeof a, 2));
    for (unsigned i = 0; i < N; i++)
        if (c[i] != a[i] + b[i])
            return 1;
    CHECK(cudaFree(a_gpu));
    CHECK(cudaFree(b_gpu));
    CHECK(cudaFree(c_gpu));
    return 0;
}
