// Times NVIDIA's own libraries, for docs/kernels.md:
//   peers-cuda sort N      CUB's radix sort of N random keys, with no values
//   peers-cuda matmul N    cuBLAS's product of two N x N matrices, in FP32 without TF32
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cublas_v2.h>
#include <random>
#include <string>
#include <vector>

constexpr int WARM_LAPS = 3, LAPS = 25;

static void require(int status)
{
    if (status != 0) {
        fprintf(stderr, "CUDA or cuBLAS failed with status %d\n", status);
        exit(1);
    }
}

template <typename Element, typename Distribution>
static Element *random_array(size_t length, Distribution distribution)
{
    static std::mt19937 generator;
    std::vector<Element> values(length);
    std::generate(values.begin(), values.end(), [&] { return distribution(generator); });
    Element *array = nullptr;
    require(cudaMalloc(&array, length * sizeof(Element)));
    require(cudaMemcpy(array, values.data(), length * sizeof(Element), cudaMemcpyHostToDevice));
    return array;
}

template <typename Lap> static double median_seconds(Lap lap)
{
    cudaEvent_t start, end;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&end));
    std::vector<float> milliseconds(WARM_LAPS + LAPS);
    for (float &elapsed : milliseconds) {
        require(cudaEventRecord(start));
        require(lap());
        require(cudaEventRecord(end));
        require(cudaEventSynchronize(end));
        require(cudaEventElapsedTime(&elapsed, start, end));
    }
    std::sort(milliseconds.begin() + WARM_LAPS, milliseconds.end());
    return milliseconds[WARM_LAPS + LAPS / 2] / 1e3;
}

static void time_sort(int n)
{
    const unsigned *keys = random_array<unsigned>(n, std::uniform_int_distribution<unsigned>());
    unsigned *sorted = nullptr;
    void *scratch = nullptr;
    size_t bytes = 0;
    const auto sort = [&] {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, n);
    };
    require(cudaMalloc(&sorted, n * sizeof *sorted));
    require(sort()); // With no scratch, it only says how much it needs.
    require(cudaMalloc(&scratch, bytes));
    printf("CUB: %.1f G keys/s\n", n / median_seconds(sort) / 1e9);
}

static void time_matmul(int n)
{
    const size_t length = size_t(n) * n;
    const std::uniform_real_distribution<float> values(-1, 1);
    const float *a = random_array<float>(length, values), *b = random_array<float>(length, values);
    const float one = 1, zero = 0;
    float *c = nullptr;
    require(cudaMalloc(&c, length * sizeof *c));
    cublasHandle_t handle;
    require(cublasCreate(&handle)); // Its default mode does not use TF32.
    // cuBLAS stores columns, so the operands change places.
    const double seconds = median_seconds([&] {
        return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c,
                           n);
    });
    printf("cuBLAS: %.1f TFlops\n", 2.0 * length * n / seconds / 1e12);
}

int main(int argc, char **argv)
{
    const int n = argc == 3 ? atoi(argv[2]) : 0;
    const std::string task = n > 0 ? argv[1] : "";
    if (task != "sort" && task != "matmul") {
        fputs("usage: peers-cuda sort|matmul N\n", stderr);
        return 2;
    }
    (task == "sort" ? time_sort : time_matmul)(n);
}
