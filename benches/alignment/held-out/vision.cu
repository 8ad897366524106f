// Vision and learning kernels: resampling, boxes, clustering and normalisation.
#include <cuda_fp16.h>

__global__ void resize(const uchar3 *source, __half *planes, int2 from, int2 to, float3 mean)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= to.x)
        return;
    float u = fmaxf((x + 0.5f) * from.x / to.x - 0.5f, 0);
    int left = u, right = min(left + 1, from.x - 1), row = y * from.y / to.y * from.x;
    uchar3 a = source[row + left], b = source[row + right];
    float share = u - left;
    planes[y * to.x + x] = a.x + share * (b.x - a.x) - mean.x;
    planes[(to.y + y) * to.x + x] = a.y + share * (b.y - a.y) - mean.y;
    planes[(2 * to.y + y) * to.x + x] = a.z + share * (b.z - a.z) - mean.z;
}

__global__ void overlaps(const float4 *boxes, unsigned long long *masks, int n, float limit)
{
    __shared__ float4 others[64];
    int count = min(n - int(blockIdx.x) * 64, 64), own = blockIdx.y * 64 + threadIdx.x;
    if (threadIdx.x < count)
        others[threadIdx.x] = boxes[blockIdx.x * 64 + threadIdx.x];
    __syncthreads();
    float4 a = boxes[own];
    unsigned long long mask = 0;
    for (int i = blockIdx.x == blockIdx.y ? threadIdx.x + 1 : 0; i < count; i++) {
        float4 b = others[i];
        float both = fmaxf(fminf(a.z, b.z) - fmaxf(a.x, b.x), 0) * fmaxf(fminf(a.w, b.w) - fmaxf(a.y, b.y), 0);
        if (both > limit * ((a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y) - both))
            mask |= 1ull << i;
    }
    masks[own * gridDim.x + blockIdx.x] = mask;
}

__global__ void assign(const float *points, const float *centres, float *sums, int *sizes, int dimensions, int k)
{
    const float *point = points + (blockIdx.x * blockDim.x + threadIdx.x) * dimensions;
    float least = INFINITY;
    int nearest = 0;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++)
            distance += (point[d] - centres[c * dimensions + d]) * (point[d] - centres[c * dimensions + d]);
        if (distance < least)
            least = distance, nearest = c;
    }
    for (int d = 0; d < dimensions; d++)
        atomicAdd(sums + nearest * dimensions + d, point[d]);
    atomicAdd(sizes + nearest, 1);
}

__global__ void match_descriptors(const uint4 *ours, const uint4 *theirs, int *best, int n)
{
    uint4 a = ours[blockIdx.x];
    unsigned packed = ~0u;
    for (int i = threadIdx.x; i < n; i += 32) {
        uint4 b = theirs[i];
        packed = min(packed, (__popc(a.x ^ b.x) + __popc(a.y ^ b.y) + __popc(a.z ^ b.z) + __popc(a.w ^ b.w)) << 24 | i);
    }
    for (int step = 16; step > 0; step /= 2)
        packed = min(packed, __shfl_down_sync(~0u, packed, step));
    if (threadIdx.x == 0)
        best[blockIdx.x] = packed >> 24 < 40 ? int(packed & 0xffffff) : -1;
}
