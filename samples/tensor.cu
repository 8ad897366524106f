// Tensor cores. One warp computes a 16x8 tile from fragments already in lane order.

// Half-precision inputs: each mma.sync is one HMMA on both architectures.
__global__ void tile_fp16(const uint4 *a, const uint2 *b, float4 *c, int steps)
{
    float4 sum = c[threadIdx.x];
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        uint4 x = a[step * 32 + threadIdx.x];
        uint2 y = b[step * 32 + threadIdx.x];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
            : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
    }
    c[threadIdx.x] = sum;
}

// FP8 inputs: one QMMA on sm_89. sm_90 has no such instruction, so ptxas
// converts the operands to half precision and issues HMMAs.
__global__ void tile_fp8(const uint4 *a, const uint2 *b, float4 *c)
{
    uint4 x = a[threadIdx.x];
    uint2 y = b[threadIdx.x];
    float4 sum = c[threadIdx.x];
    asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
    c[threadIdx.x] = sum;
}
