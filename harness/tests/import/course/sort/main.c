#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define COUNT (1 << 12)

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    static int keys[COUNT], sorted[COUNT], wanted[COUNT];
    for (int i = 0; i < COUNT; i++)
        wanted[i] = keys[i] = (i * i + i / 3) % 16;
    qsort(wanted, COUNT, sizeof *keys, compare);
    cl_mem sides[] = {gpu_buffer(sizeof keys), gpu_buffer(sizeof keys)}, count = gpu_buffer(4);
    gpu_write(sides[0], keys, sizeof keys);
    cl_kernel counter = gpu_kernel("src/count.cl", "count_zeros", "");
    cl_kernel splitter = gpu_kernel("src/split.cl", "split", "");
    for (unsigned bit = 0; bit < 4; bit++) {
        unsigned zeros;
        gpu_launch(counter, 0, 1, 1, sides[bit % 2], count, COUNT, bit);
        gpu_read(count, &zeros, sizeof zeros);
        gpu_launch(splitter, 0, 1, 1, sides[bit % 2], sides[1 - bit % 2], COUNT, zeros * 4 + bit);
    }
    gpu_read(sides[0], sorted, sizeof sorted);
    const int wrong = memcmp(sorted, wanted, sizeof sorted) != 0;
    puts(wrong ? "wrong" : "right");
    return wrong;
}
