/* The tests' course library. Every kernel takes an input, an output, a length and one more number.
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

cl_kernel gpu_kernel(const char *path, const char *name, const char *options);
cl_mem gpu_buffer(size_t bytes);
void gpu_write(cl_mem buffer, const void *data, size_t bytes);
void gpu_read(cl_mem buffer, void *data, size_t bytes);

/* The range starts at first, and is rounded up to groups of that size. */
void gpu_launch(cl_kernel kernel, size_t first, size_t items, size_t group, cl_mem in, cl_mem out,
                cl_uint n, cl_uint extra);
