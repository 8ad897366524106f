// Fluid, molecular and signal-processing kernels.

__constant__ int2 directions[9];
__constant__ float direction_weights[9];

__global__ void lattice_boltzmann(const float *in, float *out, const bool *solid, int width, int height, float omega)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, cells = width * height;
    if (x >= width || solid[y * width + x])
        return;
    float f[9], density = 0, ux = 0, uy = 0;
    for (int d = 0; d < 9; d++) {
        f[d] = in[d * cells + ((y - directions[d].y) & (height - 1)) * width + ((x - directions[d].x) & (width - 1))];
        density += f[d];
        ux += f[d] * directions[d].x;
        uy += f[d] * directions[d].y;
    }
    ux /= density;
    uy /= density;
    for (int d = 0; d < 9; d++) {
        float along = 3 * (ux * directions[d].x + uy * directions[d].y);
        float rest = direction_weights[d] * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[d * cells + y * width + x] = f[d] + omega * (rest - f[d]);
    }
}

struct Box {
    double side, inverse_side, cutoff;
    int atoms;
};

__global__ void lennard_jones(const double3 *atoms, const int *neighbours, const int *counts, double3 *forces, Box box)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double3 self = atoms[i], force = {0, 0, 0};
    auto wrap = [&](double gap) { return gap - box.side * rint(gap * box.inverse_side); };
    for (int n = 0; n < counts[i]; n++) {
        double3 other = atoms[neighbours[n * box.atoms + i]];
        double dx = wrap(self.x - other.x), dy = wrap(self.y - other.y), dz = wrap(self.z - other.z);
        double squared = dx * dx + dy * dy + dz * dz;
        if (squared > box.cutoff)
            continue;
        double r2 = 1 / squared, r6 = r2 * r2 * r2, push = 48 * r6 * (r6 - 0.5) * r2;
        force = {force.x + push * dx, force.y + push * dy, force.z + push * dz};
    }
    forces[i] = force;
}

__global__ void fft256(float2 *signal)
{
    __shared__ float2 data[256];
    signal += blockIdx.x * 256;
    for (int i = threadIdx.x; i < 256; i += 128)
        data[__brev(i) >> 24] = signal[i];
    for (int half = 1; half < 256; half *= 2) {
        __syncthreads();
        int k = threadIdx.x % half, at = (threadIdx.x - k) * 2 + k;
        float s, c;
        __sincosf(-3.14159265f / half * k, &s, &c);
        float2 a = data[at], b = data[at + half], t = {b.x * c - b.y * s, b.x * s + b.y * c};
        data[at] = {a.x + t.x, a.y + t.y};
        data[at + half] = {a.x - t.x, a.y - t.y};
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += 128)
        signal[i] = data[i];
}

__global__ void spmv_ell(const int *columns, const float *values, const float *x, float *y, int rows, int width)
{
    for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += blockDim.x * gridDim.x) {
        float sum = 0;
        for (int k = 0; k < width; k++)
            if (int column = columns[k * rows + row]; column >= 0)
                sum += values[k * rows + row] * x[column];
        y[row] = sum;
    }
}
