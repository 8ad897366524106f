// Training kernels: mixed precision, cooperative groups, asynchronous copies and WMMA.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

struct Adam {
    float rate, beta1, beta2, epsilon, decay;
};

__global__ void adam_step(__nv_bfloat16 *weights, const __nv_bfloat16 *gradients, float2 *moments, Adam adam, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float g = gradients[i], w = weights[i];
        float2 m = moments[i];
        moments[i] = m = {adam.beta1 * m.x + (1 - adam.beta1) * g, adam.beta2 * m.y + (1 - adam.beta2) * g * g};
        weights[i] = w - adam.rate * (m.x / (sqrtf(m.y) + adam.epsilon) + adam.decay * w);
    }
}

__global__ void clipped_embedding_gradient(const __half2 *upstream, const int *tokens, __half2 *table, int pairs)
{
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    upstream += blockIdx.x * pairs;
    float squares = 0;
    for (int i = warp.thread_rank(); i < pairs; i += 32) {
        float2 g = __half22float2(upstream[i]);
        squares += g.x * g.x + g.y * g.y;
    }
    __half2 scale = __float2half2_rn(fminf(1, rsqrtf(cg::reduce(warp, squares, cg::plus<float>()))));
    for (int i = warp.thread_rank(); i < pairs; i += 32)
        atomicAdd(table + tokens[blockIdx.x] * pairs + i, upstream[i] * scale);
}

__global__ void linear_tanh(const __half *x, const __half *weights, float *y, int size)
{
    __shared__ __align__(32) __half tile[256];
    wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
    for (int k = 0; k < size; k += 16) {
        __pipeline_memcpy_async(tile + threadIdx.x * 8, x + (blockIdx.y * 16 + threadIdx.x / 2) * size + k + threadIdx.x % 2 * 8, 16);
        __pipeline_commit();
        wmma::load_matrix_sync(b, weights + blockIdx.x * 16 * size + k, size);
        __pipeline_wait_prior(0);
        __syncwarp();
        wmma::load_matrix_sync(a, tile, 16);
        wmma::mma_sync(sum, a, b, sum);
    }
    for (int i = 0; i < sum.num_elements; i++)
        sum.x[i] = tanhf(sum.x[i]);
    wmma::store_matrix_sync(y + blockIdx.y * 16 * size + blockIdx.x * 16, sum, size, wmma::mem_row_major);
}
