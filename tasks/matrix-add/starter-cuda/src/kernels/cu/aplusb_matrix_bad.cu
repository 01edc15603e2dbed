#include "../defines.h"

__global__ void aplusb_matrix_bad(const unsigned *a, const unsigned *b, unsigned *c, unsigned width,
                                  unsigned height)
{
    // TODO: c = a + b, with neighbouring threads on elements that lie far apart.
}
