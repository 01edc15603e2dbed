// Every kernel runs as 4 blocks of 64 threads. Each buffer has a word for each thread: `in` has
// numbers below 251, `zeros` has zeros, and nothing has written to `unset`.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;

#define KERNEL(name) __global__ void name(const uint *in, uint *out, uint *zeros, uint *unset)
#define t threadIdx.x
#define i (blockIdx.x * blockDim.x + threadIdx.x)
#define lane (threadIdx.x % 32)
constexpr uint BLOCK = 64, N = 4 * BLOCK, ALL = 0xffffffff;

typedef wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> Left;
typedef wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> Right;
typedef wmma::fragment<wmma::accumulator, 16, 16, 16, float> Sums;

__device__ void square(Sums &sums, const half *matrix, uint stride)
{
    Left left;
    Right right;
    wmma::fill_fragment(sums, 0.0f);
    wmma::load_matrix_sync(left, matrix, stride);
    wmma::load_matrix_sync(right, matrix, stride);
    wmma::mma_sync(sums, left, right, sums);
}
