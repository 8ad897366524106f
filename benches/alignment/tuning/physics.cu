// Simulation kernels: shared tiles, struct parameters, double precision and sparse loops.

__global__ void nbody(const float4 *bodies, float3 *acceleration, int count, float softening)
{
    __shared__ float4 tile[128];
    int i = blockIdx.x * 128 + threadIdx.x;
    float4 self = bodies[i];
    float3 sum = {0, 0, 0};
    for (int base = 0; base < count; base += 128) {
        tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (int j = 0; j < 128; j++) {
            float dx = tile[j].x - self.x, dy = tile[j].y - self.y, dz = tile[j].z - self.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = tile[j].w * inverse * inverse * inverse;
            sum.x += dx * pull;
            sum.y += dy * pull;
            sum.z += dz * pull;
        }
        __syncthreads();
    }
    acceleration[i] = sum;
}

struct Grid {
    int nx, ny, nz;
    size_t pitch;
    float weights[3];
};

__global__ void wave3d(const float *__restrict__ now, float *__restrict__ next, Grid grid)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 2 || y < 2 || x >= grid.nx - 2 || y >= grid.ny - 2)
        return;
    size_t plane = grid.pitch * grid.ny;
    for (int z = 2; z < grid.nz - 2; z++) {
        size_t at = z * plane + y * grid.pitch + x;
        float sum = grid.weights[0] * now[at];
        for (int r = 1; r <= 2; r++)
            sum += grid.weights[r] * (now[at - r] + now[at + r] + now[at - r * grid.pitch] +
                                      now[at + r * grid.pitch] + now[at - r * plane] + now[at + r * plane]);
        next[at] = 2 * now[at] - next[at] + sum;
    }
}

__global__ void spmv_csr(const int *starts, const int *columns, const double *values, const double *x, double *y, int rows)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x & 31;
    if (row >= rows)
        return;
    double sum = 0;
    for (int k = starts[row] + lane; k < starts[row + 1]; k += 32)
        sum += values[k] * __ldg(x + columns[k]);
    for (int distance = 16; distance; distance >>= 1)
        sum += __shfl_xor_sync(~0u, sum, distance);
    if (lane == 0)
        y[row] = sum;
}

__global__ void tridiagonal(const double *lower, const double *diagonal, double *upper, double *rhs, int size, int systems)
{
    int s = blockIdx.x * blockDim.x + threadIdx.x;
    double c = 0, d = 0;
#pragma unroll 1
    for (int i = 0, at = s; i < size; i++, at += systems) {
        double pivot = diagonal[at] - lower[at] * c;
        upper[at] = c = upper[at] / pivot;
        rhs[at] = d = (rhs[at] - lower[at] * d) / pivot;
    }
    for (int i = size - 2; i >= 0; i--)
        rhs[i * systems + s] = d = rhs[i * systems + s] - upper[i * systems + s] * d;
}
