// Simulation kernels: particles, grids, random paths and a small dense solver.
__constant__ float masses[8];

__global__ void lennard_jones(const float4 *positions, const int *neighbours, const int *counts, float4 *forces, float box, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float4 own = positions[i], force = {};
    for (int k = 0; k < counts[i]; k++) {
        float4 other = positions[neighbours[k * n + i]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        dx -= box * rintf(dx / box);
        float squared = dx * dx + dy * dy + dz * dz;
        if (squared < 6.25f) {
            float inverse = 1 / squared, sixth = inverse * inverse * inverse;
            float pull = 48 * inverse * sixth * (sixth - 0.5f) / masses[int(own.w) & 7];
            force = {force.x + pull * dx, force.y + pull * dy, force.z + pull * dz, force.w + sixth};
        }
    }
    forces[i] = force;
}

__global__ void wave_step(const double *now, double *before, const float *speed, int nx, int ny, int nz)
{
    __shared__ double plane[18][18];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    int column = threadIdx.x + 1, row = threadIdx.y + 1;
    for (int z = 1; z < nz - 1; z++) {
        size_t at = (size_t(z) * ny + y) * nx + x;
        plane[row][column] = now[at];
        if (column == 1)
            plane[row][0] = x > 0 ? now[at - 1] : 0;
        if (row == 16)
            plane[17][column] = y + 1 < ny ? now[at + nx] : 0;
        __syncthreads();
        double around = plane[row][column - 1] + plane[row][column + 1] + plane[row - 1][column] + plane[row + 1][column];
        around += now[at - nx * ny] + now[at + nx * ny];
        before[at] = 2 * now[at] - before[at] + speed[at] * (around - 6 * plane[row][column]);
        __syncthreads();
    }
}

__global__ void ising_sweep(signed char *spins, unsigned *seeds, float beta, int side, int parity)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = 2 * i / side, column = 2 * i % side + ((row ^ parity) & 1);
    int sum = spins[(row + 1) % side * side + column] + spins[row * side + (column ? column - 1 : side - 1)];
    unsigned seed = seeds[i];
    seed ^= seed << 13, seed ^= seed >> 17, seed ^= seed << 5;
    if (seed * 0x1p-32f < expf(-2 * beta * sum * spins[row * side + column]))
        spins[row * side + column] *= -1;
    seeds[i] = seed;
}

__global__ void cholesky(double *matrices, int *failures, int n)
{
    double *a = matrices + blockIdx.x * n * n;
    for (int j = 0; j < n; j++) {
        int i = j + threadIdx.x;
        double sum = i < n ? a[i * n + j] : 0;
        for (int k = 0; k < j && i < n; k++)
            sum -= a[i * n + k] * a[j * n + k];
        double pivot = __shfl_sync(~0u, sum, 0);
        if (pivot <= 0) {
            atomicOr(failures + blockIdx.x / 32, 1 << blockIdx.x % 32);
            return;
        }
        if (i < n)
            a[i * n + j] = sum / sqrt(pivot);
        __syncwarp();
    }
}
