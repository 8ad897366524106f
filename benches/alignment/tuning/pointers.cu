// Functions that are only reached through a table of pointers, or a virtual table.
struct Shape { __device__ virtual float area(float side) const = 0; };
struct Disc : Shape { __device__ float area(float side) const override { return 3.25f * side * side; } };

__device__ float stretch(float x, int n) { return 2.5f * x + n; }
__device__ float iterate(float x, int n) {
#pragma unroll 1
    for (int i = 0; i < n; i++) x = x * x + 0.5f;
    return x;
}
__device__ float (*steps[])(float, int) = {stretch, iterate};

extern "C" __global__ void apply(float* values, int which, int n) {
    values[threadIdx.x] = steps[which](values[threadIdx.x], n);
}

extern "C" __global__ void areas(float* values, Shape** shapes) {
    if (threadIdx.x == 0) shapes[0] = new Disc;
    __syncthreads();
    values[threadIdx.x] = shapes[0]->area(values[threadIdx.x]);
}
