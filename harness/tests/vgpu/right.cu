// Right kernels, among host code. Each copies `in` to `out`, unless its name starts with "total"
// (the sum goes to out[0]) or "scan". There are 7 blocks of 64 threads.
#include "device_launch_parameters.h"
#include <cooperative_groups.h>
#include <cuda_runtime.h>
#include <vector>
using namespace std;
namespace cg = cooperative_groups;

#define KERNEL(name) __global__ void name(const uint *in, uint *out, uint *zeros, uint *unset)
#define CHECK(call) if (call != cudaSuccess) throw std::runtime_error(#call)
#define FULL 0xffffffffu

static std::vector<float> results;
struct Timer {
    cudaEvent_t start;
    Timer() { cudaEventCreate(&start); }
};
static Timer timer;
const int BLOCK = 64;
constexpr int twice(int x) { return 2 * x; }
enum Side { LEFT, RIGHT };

template <typename T = int> T *upload(const std::vector<T> &values)
{
    T *on_device;
    CHECK(cudaMalloc(&on_device, values.size()));
    return on_device;
}

__device__ __forceinline__ uint place() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void copy_in_c(const uint *__restrict__ in, uint *__restrict__ out, uint *,
                                     uint *)
{
    out[place()] = __ldg(in + place());
}

namespace lab {
template <int Step, class T>
__global__ void __launch_bounds__(BLOCK) copy_template(const T *in, T *out, T *, T *)
{
    const dim3 block = blockDim;
    auto at = [&](int shift) { return blockIdx.x * block.x + threadIdx.x + shift - Step; };
    if constexpr (Step > 0)
        out[at(Step)] = in[at(Step)];
}
} // namespace lab

__device__ uint4 operator+(uint4 a, uint4 b)
{
    return make_uint4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

KERNEL(copy_vectors)
{
    if (place() < 7 * BLOCK / 4)
        reinterpret_cast<uint4 *>(out)[place()] =
            reinterpret_cast<const uint4 *>(in)[place()] + uint4{};
}

__constant__ int offsets[] = {0, twice(3)};
__device__ uint launches;

KERNEL(copy_with_tables)
{
    out[place()] = in[place()] + offsets[threadIdx.x & RIGHT] - 6 * (threadIdx.x % 2) + launches;
}

KERNEL(copy_by_maths)
{
    const float x = in[place()];
    const half h = __float2half(x) * half(2.0f);
    const float y = fmaf(sqrtf(x * x), 1, 0) + __expf(0) - pow(2, 0) + min(x, 0) + __half2float(h);
    out[place()] = __float2uint_rn(y / 3) + __popc(7) - __ffs(4) + __clz(0) - 32 + abs(-1) -
                   __brev(1u << 31) + __umulhi(FULL, 2) - max(1, -1) +
                   (__float_as_uint(1.0f) != 0x3f800000);
}

KERNEL(copy_after_others_return)
{
    __shared__ uint values[BLOCK];
    values[threadIdx.x] = in[place()];
    __syncthreads();
    if (threadIdx.x % 2)
        return;
    __syncthreads();
    out[place()] = values[threadIdx.x];
    out[place() + 1] = values[threadIdx.x + 1];
}

KERNEL(copy_through_branches)
{
    __shared__ uint values[BLOCK];
    values[threadIdx.x ^ 1] = in[place() ^ 1];
    if (threadIdx.x % 2) {
        __syncwarp();
        out[place()] = values[threadIdx.x];
    } else {
        __syncwarp();
        out[place()] = values[threadIdx.x] + 0;
    }
}

KERNEL(copy_by_votes)
{
    const uint lane = threadIdx.x % 32, odd = __ballot_sync(FULL, lane % 2);
    uint wrong = (odd != 0xaaaaaaaa) + !__any_sync(FULL, lane == 3) + __all_sync(FULL, lane) +
                 (__syncthreads_count(lane < 5) != 10) +
                 (__match_any_sync(FULL, lane / 8) != 0xffu << (lane & 24));
    if (lane % 2)
        wrong += (__activemask() != odd) + (__reduce_add_sync(odd, 1) != 16) +
                 (__shfl_sync(odd, lane, 5) != 5);
    wrong += __shfl_up_sync(FULL, lane, 2, 8) != (lane % 8 < 2 ? lane : lane - 2);
    wrong += __shfl_down_sync(FULL, 1.5 * lane, 3, 16) != 1.5 * (lane % 16 > 12 ? lane : lane + 3);
    wrong += __reduce_max_sync(lane < 16 ? 0xffff : 0xffff0000, lane) != (lane | 15);
    out[place()] = in[place()] + wrong;
}

KERNEL(total_by_last_block)
{
    __shared__ bool is_last;
    uint sum = in[place()];
    for (int gap = warpSize / 2; gap; gap /= 2)
        sum += __shfl_xor_sync(FULL, sum, gap);
    if (threadIdx.x % 32 == 0)
        unset[place() / 32] = sum;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicInc(zeros, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (place())
        out[place()] = 0;
    if (is_last && threadIdx.x == 0) {
        out[0] = 0;
        for (int i = 0; i < 14; i++)
            out[0] += unset[i];
    }
}

KERNEL(scan_by_tiles)
{
    const cg::thread_block block = cg::this_thread_block();
    const auto tile = cg::tiled_partition<16>(block);
    uint before = 0;
    for (uint i = tile.thread_rank(); i < place() - tile.thread_rank(); i += tile.size())
        before += in[i];
    before = cg::reduce(tile, before, cg::plus<uint>());
    block.sync();
    out[place()] = before + cg::exclusive_scan(tile, in[place()]) + in[place()];
}

int main()
{
#ifdef VERBOSE
    std::cout << "starting" << std::endl;
#endif
    uint *data = upload(std::vector<uint>(448));
    lab::copy_template<3, uint><<<7, BLOCK>>>(data, data, nullptr, nullptr);
    CHECK(cudaDeviceSynchronize());
}

// Multiplies by a matrix that reverses the columns, and reverses them again. Rows that are never
// stored stay unset.
using namespace nvcuda;
template <int M, int N, int K, class T, class Stored, class Sum, class LayoutA, class LayoutB>
__device__ uint through_product(uint value, wmma::layout_t layout)
{
    constexpr bool a_by_rows = __is_same(LayoutA, wmma::row_major);
    constexpr bool b_by_rows = __is_same(LayoutB, wmma::row_major);
    __shared__ __align__(32) Stored a[2][M * K], b[2][K * N];
    __shared__ __align__(32) Sum c[2][M * N];
    const uint w = threadIdx.x / 32, lane = threadIdx.x % 32, row = lane / 8, column = lane % 8;
    for (uint k = column; k < K; k += 8)
        a[w][a_by_rows ? row * K + k : k * M + row] = Stored(k == column ? value : 3);
    for (uint i = lane; i < K * N; i += 32)
        b[w][b_by_rows ? i : i % N * K + i / N] = Stored(i / N + i % N == 7 ? 2 : 0);
    __syncwarp();
    wmma::fragment<wmma::matrix_a, M, N, K, T, LayoutA> left;
    wmma::fragment<wmma::matrix_b, M, N, K, T, LayoutB> right;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> sums, again;
    wmma::fill_fragment(sums, 4);
    wmma::load_matrix_sync(left, a[w], a_by_rows ? K : M);
    wmma::load_matrix_sync(right, b[w], b_by_rows ? N : K);
    wmma::mma_sync(sums, left, right, sums);
    const uint stride = layout == wmma::mem_row_major ? N : M;
    wmma::store_matrix_sync(c[w], sums, stride, layout);
    wmma::load_matrix_sync(again, c[w], stride, layout);
    for (int i = 0; i < again.num_elements; i++)
        again.x[i] = again.x[i] / Sum(2);
    wmma::store_matrix_sync(c[w], again, stride, layout);
    __syncwarp();
    return uint(c[w][layout == wmma::mem_row_major ? row * N + 7 - column : (7 - column) * M + row]) - 2;
}

KERNEL(copy_through_products)
{
    using namespace wmma;
    uint x = in[place()];
    x = through_product<16, 16, 16, half, half, float, row_major, row_major>(x, mem_row_major);
    x = through_product<32, 8, 16, half, half, half, col_major, col_major>(x, mem_col_major);
    x = through_product<8, 32, 16, nv_bfloat16, nv_bfloat16, float, row_major, col_major>(x, mem_col_major);
    x = through_product<16, 16, 8, precision::tf32, float, float, col_major, row_major>(x, mem_row_major);
    out[place()] = through_product<32, 8, 16, signed char, signed char, int, row_major, row_major>(x, mem_row_major);
}

KERNEL(copy_through_pairs_of_halves)
{
    __shared__ half count;
    count = 0;
    __syncthreads();
    atomicAdd(&count, half(1));
    __syncthreads();
    half2 v = __float22half2_rn(make_float2(in[place()], 3));
    v = __hfma2(v, make_half2(2, -1), __float2half2_rn(1)) - half2(count, __hneg(half(2)));
    v = __shfl_xor_sync(FULL, __shfl_xor_sync(FULL, v, 1), 1);
    const bool rounds = __half_as_ushort(2049.0f) == 0x6800 && __bfloat162float(259.0f) == 260;
    out[place()] = (__low2float(v) + 63) / 2 + __half2int_rn(hsqrt(v.y)) + !rounds;
}

// The value goes from lane to lane through two barriers, of which neither has both.
KERNEL(copy_through_partial_barriers)
{
    __shared__ uint values[BLOCK + 2];
    const uint t = threadIdx.x;
    values[t ^ 17] = in[place() ^ 17];
    __syncwarp(0xffffu << (t & 16));
    __syncwarp(0x10001u << t % 16);
    out[place()] = values[t];
    __syncthreads();
    uint2 pair;
    memcpy(&pair, &values[t], sizeof pair);
}

struct HostError : std::runtime_error {
    HostError(const std::string &text) : runtime_error(text) {}
};

class Array {
    const uint *words;

public:
    void upload(const std::vector<uint> &from) { cudaMemcpy(words, from.data(), 4, cudaMemcpyDefault); }
    __device__ Array(const uint *words) : words(words) {}
    ~Array() = default;
    __device__ uint operator[](uint i) const { return words[i]; }
};

KERNEL(copy_through_a_class_with_host_members)
{
    out[place()] = Array(in)[place()];
}
