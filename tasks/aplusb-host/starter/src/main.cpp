#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <iostream>
#include <vector>

int main()
{
    const cl_uint n = 100 * 1000 * 1000;
    std::vector<float> a(n), b(n), c(n);
    for (cl_uint i = 0; i < n; i++) {
        a[i] = i % 1000;
        b[i] = i % 777 / 8.0F;
    }

    // TODO: choose a GPU, or a CPU if there is none; make a context, a queue and three buffers.
    // TODO: build src/cl/aplusb.cl and print its build log.

    // TODO: launch the kernel 20 times, and print the mean time and the rates.
    std::cout << "Kernel average time: " << 0 << " s\n";
    std::cout << "GFlops: " << 0 << "\n";
    std::cout << "VRAM bandwidth: " << 0 << " GB/s\n";

    // TODO: read the result into c 20 times.
    std::cout << "Result data transfer time: " << 0 << " s\n";
    std::cout << "VRAM -> RAM bandwidth: " << 0 << " GB/s\n";

    // TODO: compare c with a + b, and release everything.
}
