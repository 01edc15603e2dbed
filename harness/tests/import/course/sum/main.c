#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

typedef cl_uint element;

int main(void)
{
    const unsigned n = 4 * 1000 * 1000;
    const unsigned groups = (n + 255) / 256;
    element *values = calloc(n + 1000, sizeof *values), *parts = calloc(groups, sizeof *parts);
    element wanted = 0, total = 0;
    for (unsigned i = 0; i < n; i++)
        wanted += values[i] = i * 7 % 23 + 1;
    cl_mem input = gpu_buffer(n * sizeof *values), sum = gpu_buffer(sizeof total);
    cl_mem partial = gpu_buffer(groups * sizeof *parts);
    gpu_write(input, values, n * sizeof *values);

    cl_kernel first = gpu_kernel("src/sum.cl", "sum_atomic", "-DELEMENT=uint");
    for (int lap = 0; lap < 3; lap++) {
        gpu_write(sum, &(element){0}, sizeof total);
        gpu_launch(first, 0, n, 256, input, sum, n, 0);
        gpu_read(sum, &total, sizeof total);
    }
    int wrong = total != wanted;

    cl_kernel second = gpu_kernel("src/sum.cl", "sum_coalesced", "-DELEMENT=uint");
    gpu_launch(second, 0, n, 256, input, partial, n, 0);
    gpu_read(partial, parts, groups * sizeof *parts);
    total = 0;
    for (unsigned i = 0; i < groups; i++)
        total += parts[i];
    wrong += total != wanted;
    puts(wrong ? "wrong" : "right");
    free(values);
    free(parts);
    return wrong;
}
