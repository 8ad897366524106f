// What numerical libraries do and plain kernels seldom do, one thing in each kernel.

// The larger and the smaller of two doubles are a comparison and three selections each.
extern "C" __global__ void clamped(double* x, const double* low, const double* high)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = fmin(fmax(x[i], low[i]), high[i]);
}

// The warp may have diverged, so each synchronization gets a detour.
extern "C" __global__ void warp_sums(float* sums, const int* starts, const float* values)
{
    __shared__ float partial[32];
    float sum = 0;
#pragma unroll 1
    for (int i = starts[blockIdx.x] + threadIdx.x; i < starts[blockIdx.x + 1]; i += 32) {
        partial[threadIdx.x] = values[i];
        __syncwarp();
        sum += partial[threadIdx.x ^ 1];
        __syncwarp();
        sum += __shfl_xor_sync(0xffffffff, sum, 2);
    }
    sums[blockIdx.x * 32 + threadIdx.x] = sum;
}

// Variables that two kernels share stay in the module, and are laid out after a kernel's own.
__shared__ float rows[96], columns[64];

extern "C" __global__ void crossed(float* x)
{
    __shared__ float own[32];
    int i = threadIdx.x;
    own[i] = x[i], rows[i] = x[i + 32], columns[i] = x[i + 64];
    __syncthreads();
    x[i] = own[i ^ 1] * rows[i ^ 2] - columns[i ^ 4];
}

extern "C" __global__ void mirrored(float* x)
{
    int i = threadIdx.x;
    columns[i] = x[i], rows[i] = x[i + 32];
    __syncthreads();
    x[i] = columns[31 - i] - rows[31 - i];
}

// nvcc unrolls the loop, and leaves a remainder that ptxas may not unroll.
extern "C" __global__ void dots(float* out, const float* a, const float* b, int n, int pitch)
{
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[threadIdx.x * pitch + k] * b[k];
    out[threadIdx.x] = sum;
}
