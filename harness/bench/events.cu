// Times a built-in task's kernel, which nvcc's -include brings in, by CUDA events. It is launched as
// the task launches it. Prints the median of the laps in seconds. usage: events SIZE...
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int WARM_LAPS = 5, LAPS = 41;

__global__ void fill_randomly(float *array, size_t length)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
        const unsigned bits = i * 2654435761U;
        array[i] = int((bits ^ bits >> 15) * 2246822519U) / 2147483648.0F;
    }
}

// Keeps the GPU busy while the lap is queued, so that the host's delays are not timed.
__global__ void wait_for_host()
{
    for (const long long start = clock64(); clock64() - start < 300000;)
        continue;
}

struct Array {
    float *device, *host;
    size_t bytes;
};
static std::vector<Array> arrays;

static float *new_array(size_t length)
{
    Array array = {nullptr, nullptr, length * sizeof(float)};
    cudaMalloc(&array.device, array.bytes);
    cudaMallocHost(&array.host, array.bytes);
    fill_randomly<<<1024, 256>>>(array.device, length);
    cudaMemcpy(array.host, array.device, array.bytes, cudaMemcpyDeviceToHost);
    arrays.push_back(array);
    return array.device;
}

// clgrade uploads before every lap, and a kernel that waits for an atomic is quicker after an upload.
static void upload_arrays()
{
    for (const Array &array : arrays)
        cudaMemcpyAsync(array.device, array.host, array.bytes, cudaMemcpyHostToDevice);
}

static unsigned pieces(size_t length, unsigned piece) { return (length + piece - 1) / piece; }

static void launch(const size_t *size)
{
#if defined TASK_aplusb
    static float *a = new_array(size[0]), *b = new_array(size[0]), *c = new_array(size[0]);
    aplusb<<<pieces(size[0], 128), 128>>>(a, b, c, size[0]);
#elif defined TASK_sum
    static float *values = new_array(size[0]), *total = new_array(1);
    cudaMemsetAsync(total, 0, sizeof *total);
    sum<<<pieces(size[0], 256), 256>>>((unsigned *)values, (unsigned *)total, size[0]);
#elif defined TASK_transpose
    static float *from = new_array(size[0] * size[1]), *to = new_array(size[0] * size[1]);
    transpose<<<dim3(pieces(size[0], 16), pieces(size[1], 16)), dim3(16, 16)>>>(from, to, size[0], size[1]);
#elif defined TASK_matmul
    static float *a = new_array(size[0] * size[2]), *b = new_array(size[2] * size[1]),
                 *c = new_array(size[0] * size[1]);
    matmul<<<dim3(pieces(size[1], 16), pieces(size[0], 16)), dim3(16, 16)>>>(a, b, c, size[0], size[1], size[2]);
#endif
}

int main(int count, char **arguments)
{
    size_t size[3] = {};
    for (int i = 1; i < std::min(count, 4); i++)
        size[i - 1] = strtoull(arguments[i], nullptr, 10);
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float milliseconds[WARM_LAPS + LAPS];
    for (float &lap : milliseconds) {
        upload_arrays();
        wait_for_host<<<1, 1>>>();
        cudaEventRecord(start);
        launch(size);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&lap, start, end);
    }
    std::sort(milliseconds + WARM_LAPS, milliseconds + WARM_LAPS + LAPS);
    printf("%g\n", milliseconds[WARM_LAPS + LAPS / 2] / 1e3);
    return cudaGetLastError() != cudaSuccess;
}
