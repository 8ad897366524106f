// Neural-network kernels: half, bfloat16, int8, cp.async, ldmatrix and mma.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

__global__ void decode_attention(const __half2 *query, const __half2 *keys, const __half2 *values, __half2 *out, int length, float scale)
{
    int lane = threadIdx.x, head = blockIdx.x;
    __half2 q = query[head * 32 + lane];
    float peak = -INFINITY, total = 0;
    float2 sum = {0, 0};
    for (int t = 0; t < length; t++) {
        size_t at = ((size_t)head * length + t) * 32 + lane;
        __half2 product = __hmul2(q, keys[at]);
        float score = __low2float(product) + __high2float(product);
        for (int distance = 16; distance; distance /= 2)
            score += __shfl_xor_sync(~0u, score, distance);
        float higher = fmaxf(peak, score * scale), decay = __expf(peak - higher), weight = __expf(score * scale - higher);
        float2 v = __half22float2(values[at]);
        sum = {sum.x * decay + weight * v.x, sum.y * decay + weight * v.y};
        total = total * decay + weight;
        peak = higher;
    }
    out[head * 32 + lane] = __floats2half2_rn(sum.x / total, sum.y / total);
}

__global__ void quantise_rows(const __nv_bfloat162 *in, char4 *out, float *scales)
{
    int at = blockIdx.x * 32 + threadIdx.x;
    __nv_bfloat162 a = in[2 * at], b = in[2 * at + 1], larger = __hmax2(__habs2(a), __habs2(b));
    float peak = __uint_as_float(__reduce_max_sync(~0u, __float_as_uint(fmaxf(larger.x, larger.y))));
    auto quantise = [scale = 127 / peak](float x) { return (signed char)__float2int_rn(x * scale); };
    out[at] = make_char4(quantise(a.x), quantise(a.y), quantise(b.x), quantise(b.y));
    if (threadIdx.x == 0)
        scales[blockIdx.x] = peak / 127;
}

__global__ void gemv_int4(const uint2 *weights, const int4 *x, __half *y, const __half *scales, int chunks)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
    for (int k = 0; k < chunks; k++) {
        uint2 w = weights[row * chunks + k];
        sum = __dp4a((int)(w.x & 0x0f0f0f0f), x[k].x, sum);
        sum = __dp4a((int)(w.x >> 4 & 0x0f0f0f0f), x[k].y, sum);
        sum = __dp4a((int)(w.y & 0x0f0f0f0f), x[k].z, sum);
        sum = __dp4a((int)(w.y >> 4 & 0x0f0f0f0f), x[k].w, sum);
    }
    y[row] = __hfma(__int2half_rn(sum), scales[row], y[row]);
}

__global__ void pipelined_mma(const uint4 *a, const uint2 *b, float4 *c, int steps)
{
    __shared__ uint4 stages[2][32];
    int lane = threadIdx.x;
    float4 sums[4] = {};
    __pipeline_memcpy_async(&stages[0][lane], a + lane, 16);
    __pipeline_commit();
    for (int step = 0; step < steps; step++) {
        if (step + 1 < steps)
            __pipeline_memcpy_async(&stages[~step & 1][lane], a + (step + 1) * 32 + lane, 16);
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        uint4 x;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
                     : "r"((unsigned)__cvta_generic_to_shared(&stages[step & 1][lane])));
        for (int n = 0; n < 4; n++) {
            uint2 y = b[(step * 4 + n) * 32 + lane];
            asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+f"(sums[n].x), "+f"(sums[n].y), "+f"(sums[n].z), "+f"(sums[n].w)
                : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
        }
        __syncthreads();
    }
    for (int n = 0; n < 4; n++)
        c[n * 32 + lane] = sums[n];
}
