// Image kernels: textures, surfaces, __constant__ tables, bytes and conversions.

__constant__ float taps[25];
__constant__ unsigned char gamma_table[256];

__global__ void convolve5x5(const float *in, float *out, int width, int height)
{
    __shared__ float tile[20][20];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
        int x = min(max((int)blockIdx.x * 16 + i % 20 - 2, 0), width - 1);
        int y = min(max((int)blockIdx.y * 16 + i / 20 - 2, 0), height - 1);
        tile[i / 20][i % 20] = in[y * width + x];
    }
    __syncthreads();
    float sum = 0;
    for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++)
            sum += taps[dy * 5 + dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x < width && y < height)
        out[y * width + x] = sum;
}

__global__ void rotate(cudaTextureObject_t in, cudaSurfaceObject_t out, float angle, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float u = __fdividef(x, width) - 0.5f, v = __fdividef(y, height) - 0.5f, s, c;
    __sincosf(angle, &s, &c);
    float4 p = tex2D<float4>(in, u * c - v * s + 0.5f, v * c + u * s + 0.5f);
    surf2Dwrite(make_uchar4(__saturatef(p.x) * 255, __saturatef(p.y) * 255, __saturatef(p.z) * 255, 255), out, x * 4, y);
}

__device__ unsigned char to_byte(int fixed) { return gamma_table[min(max(fixed >> 8, 0), 255)]; }

__global__ void nv12_to_rgb(const unsigned char *luma, const uchar2 *chroma, uchar4 *out, int width, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uchar2 uv = chroma[i / width / 2 * (width / 2) + i % width / 2];
        int c = 298 * (luma[i] - 16) + 128, d = uv.x - 128, e = uv.y - 128;
        out[i] = make_uchar4(to_byte(c + 409 * e), to_byte(c - 100 * d - 208 * e), to_byte(c + 516 * d), 255);
    }
}

__global__ void median3x3(const short *in, short *out, int width)
{
    int at = (blockIdx.y + 1) * width + blockIdx.x * blockDim.x + threadIdx.x + 1;
    short v[9];
    for (int i = 0; i < 9; i++)
        v[i] = in[at + (i / 3 - 1) * width + i % 3 - 1];
#pragma unroll
    for (int i = 0; i < 5; i++)
#pragma unroll
        for (int j = i + 1; j < 9; j++)
            if (v[j] < v[i]) {
                short t = v[i];
                v[i] = v[j];
                v[j] = t;
            }
    out[at] = v[4];
}
