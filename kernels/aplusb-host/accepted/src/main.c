/* A whole answer to aplusb-host that earns no comment. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    N = 100000000,
    GROUP = 128,
    LAPS = 20,
    MAX_TEXT = 1 << 16
};

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static cl_device_id choose_device(void)
{
    const cl_device_type wanted[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[8];
    cl_uint count;
    cl_device_id device;
    check(clGetPlatformIDs(8, platforms, &count));
    for (size_t w = 0; w < sizeof wanted / sizeof *wanted; w++)
        for (cl_uint p = 0; p < count && p < 8; p++)
            if (clGetDeviceIDs(platforms[p], wanted[w], 1, &device, NULL) == CL_SUCCESS)
                return device;
    fputs("No device\n", stderr);
    exit(1);
}

static cl_program build_program(cl_context context, cl_device_id device)
{
    static char text[MAX_TEXT], log[MAX_TEXT];
    FILE *file = fopen("src/cl/aplusb.cl", "r");
    if (!file || fread(text, 1, sizeof text - 1, file) == 0)
        exit(1);
    fclose(file);
    const char *source = text;
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status);
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    fputs(log, stdout);
    check(status);
    return program;
}

static cl_mem make_buffer(cl_context context, cl_mem_flags flags, float *data)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, N * sizeof(float), data, &status);
    check(status);
    return buffer;
}

static void time_kernel(cl_command_queue queue, cl_kernel kernel)
{
    const size_t local = GROUP, global = (N + local - 1) / local * local;
    const double start = now();
    for (int lap = 0; lap < LAPS; lap++) {
        cl_event done;
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, &done));
        check(clWaitForEvents(1, &done));
        check(clReleaseEvent(done));
    }
    const double seconds = (now() - start) / LAPS;
    printf("Kernel average time: %g s\n", seconds);
    printf("GFlops: %g\n", N / seconds / 1e9);
    printf("VRAM bandwidth: %g GB/s\n", 3.0 * N * sizeof(float) / seconds / 1e9);
}

static void time_read(cl_command_queue queue, cl_mem buffer, float *c)
{
    const size_t bytes = N * sizeof(float);
    const double start = now();
    for (int lap = 0; lap < LAPS; lap++)
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, c, 0, NULL, NULL));
    const double seconds = (now() - start) / LAPS;
    printf("Result data transfer time: %g s\n", seconds);
    printf("VRAM -> RAM bandwidth: %g GB/s\n", bytes / seconds / 1e9);
}

int main(void)
{
    float *a = malloc(N * sizeof *a), *b = malloc(N * sizeof *b), *c = calloc(N, sizeof *c);
    for (int i = 0; i < N; i++) {
        a[i] = i % 1000;
        b[i] = i % 777 / 8.0F;
    }
    cl_int status;
    cl_device_id device = choose_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    const cl_mem buffers[] = {make_buffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, a),
                              make_buffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, b),
                              make_buffer(context, CL_MEM_WRITE_ONLY, NULL)};
    cl_program program = build_program(context, device);
    cl_kernel kernel = clCreateKernel(program, "aplusb", &status);
    check(status);
    for (cl_uint i = 0; i < 3; i++)
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    const cl_uint n = N;
    check(clSetKernelArg(kernel, 3, sizeof n, &n));

    time_kernel(queue, kernel);
    time_read(queue, buffers[2], c);
    int wrong = 0;
    for (int i = 0; i < N; i++)
        wrong += c[i] != a[i] + b[i];
    printf("Wrong sums: %d\n", wrong);

    check(clReleaseKernel(kernel));
    check(clReleaseProgram(program));
    for (int i = 0; i < 3; i++)
        check(clReleaseMemObject(buffers[i]));
    check(clReleaseCommandQueue(queue));
    check(clReleaseContext(context));
    free(a);
    free(b);
    free(c);
    return wrong != 0;
}
