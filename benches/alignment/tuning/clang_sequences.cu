// Dynamic programming, checksums and filters, for clang without CUDA's headers.
#include "../clang_prelude.h"

__constant__ unsigned crc_table[256];

__device__ int least(int a, int b) { return a < b ? a : b; }

__global__ void edit_distance(const char *words, const char *query, int length, int *distances)
{
    int row[9];
    for (int j = 0; j <= 8; j++)
        row[j] = j;
    for (int i = 0; i < length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= 8; j++) {
            int cost = least(least(row[j], row[j - 1]) + 1, diagonal + (words[global_id() * 8 + j - 1] != query[i]));
            diagonal = row[j];
            row[j] = cost;
        }
    }
    distances[global_id()] = row[8];
}

__global__ void crc32(const unsigned char *packets, unsigned *sums, unsigned long size)
{
    unsigned crc = ~0u;
    for (unsigned long i = 0; i < size; i++)
        crc = crc_table[(crc ^ packets[global_id() * size + i]) & 255] ^ crc >> 8;
    sums[global_id()] = ~crc;
}

__global__ void fir_decimate(const short *signal, const double *taps, float *out, int count, int factor)
{
    __shared__ double cached[128];
    if (threadIdx.x < count)
        cached[threadIdx.x] = taps[threadIdx.x];
    __syncthreads();
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += cached[k] * signal[global_id() * factor + k];
    out[global_id()] = sum / count;
}
