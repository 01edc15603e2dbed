#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int status)
{
    if (status != CL_SUCCESS)
        exit(2);
}

static void start(void)
{
    cl_platform_id platform;
    if (context)
        return;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

cl_kernel gpu_kernel(const char *path, const char *name, const char *options)
{
    static char text[1 << 14];
    FILE *file = fopen(path, "r");
    check(!file);
    const size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    start();
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){text}, &length, NULL);
    check(clBuildProgram(program, 1, &device, options, NULL, NULL));
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status);
    return kernel;
}

cl_mem gpu_buffer(size_t bytes)
{
    start();
    return clCreateBuffer(context, 0, bytes, NULL, NULL);
}

void gpu_write(cl_mem buffer, const void *data, size_t bytes)
{
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void gpu_read(cl_mem buffer, void *data, size_t bytes)
{
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void gpu_launch(cl_kernel kernel, size_t first, size_t items, size_t group, cl_mem in, cl_mem out,
                cl_uint n, cl_uint extra)
{
    const size_t global = (items + group - 1) / group * group;
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    check(clSetKernelArg(kernel, 2, sizeof n, &n));
    check(clSetKernelArg(kernel, 3, sizeof extra, &extra));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &global, &group, 0, NULL, NULL));
}
