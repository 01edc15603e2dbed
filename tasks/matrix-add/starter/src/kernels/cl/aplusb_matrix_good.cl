#include "../defines.h"

__kernel void aplusb_matrix_good(__global const uint *a, __global const uint *b, __global uint *c,
                                 unsigned int width, unsigned int height)
{
    // TODO: c = a + b, with neighbouring work-items on neighbouring elements.
}
