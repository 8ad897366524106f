// Costs that the source hides: barriers, a division's slow path and spills.

// Inlined twice below, so each of its source lines has two homes in the SASS.
__device__ __forceinline__ float warp_sum(float value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

// Dot product: shuffles within each warp, then shared memory and a barrier between warps.
__global__ void dot_product(const float *a, const float *b, float *result, int count)
{
    __shared__ float partial[32];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;

    float sum = warp_sum(i < count ? a[i] * b[i] : 0.0f);
    if (lane == 0)
        partial[warp] = sum;
    __syncthreads();

    if (warp == 0) {
        sum = warp_sum(lane < blockDim.x / 32 ? partial[lane] : 0.0f);
        if (lane == 0)
            atomicAdd(result, sum);
    }
}

// One div.rn.f32 in PTX. In SASS: a reciprocal, its refinement, a range
// check (FCHK) and a call to a subroutine for the awkward operands.
__global__ void relative_error(const float *measured, const float *exact, float *error)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    error[i] = fabsf(measured[i] - exact[i]) / exact[i];
}

// Keeps 24 running sums under a cap of 24 registers. The PTX never mentions
// local memory, yet the SASS spills to it (STL, LDL).
__global__ void __maxnreg__(24) power_sums(const float *samples, float *sums, int count)
{
    constexpr int powers = 24;
    float sum[powers] = {};
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        float x = samples[i], term = x;
#pragma unroll
        for (int p = 0; p < powers; p++) {
            sum[p] += term;
            term *= x;
        }
    }
#pragma unroll
    for (int p = 0; p < powers; p++)
        sums[threadIdx.x * powers + p] = sum[p];
}
