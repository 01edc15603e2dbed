#pragma once

namespace sums {
template <bool IS_FIRST> __global__ void step(const float *from, float *to, unsigned n)
{
    extern __shared__ float staged[];
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        staged[threadIdx.x] = FACTOR * from[i];
        to[i] = (IS_FIRST ? 0 : to[i]) + staged[threadIdx.x];
    }
}
} // namespace sums
