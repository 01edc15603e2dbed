#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

int main(void)
{
    const unsigned side = 2048;
    float *pixels = calloc((size_t)side * side, sizeof *pixels);
    const size_t bytes = sizeof *pixels * side * side;
    cl_mem picture = gpu_buffer(bytes);
    cl_kernel kernel = gpu_kernel("src/waves.cl", "waves", "");
    gpu_launch(kernel, 0, bytes / sizeof *pixels, 64, picture, picture, side, 0);
    gpu_read(picture, pixels, bytes);
    FILE *file = fopen("picture.raw", "w");
    const int failed = !file || fwrite(pixels, 1, bytes, file) != bytes;
    puts("right");
    free(pixels);
    return failed || fclose(file);
}
