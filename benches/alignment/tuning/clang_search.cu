// Searching and sorting, for clang without CUDA's headers.
#include "../clang_prelude.h"

__global__ void lower_bound(const long *sorted, long count, const long *needles, long *found)
{
    long needle = needles[global_id()], low = 0, high = count;
    while (low < high) {
        long middle = low + (high - low) / 2;
        if (sorted[middle] < needle)
            low = middle + 1;
        else
            high = middle;
    }
    found[global_id()] = low;
}

__global__ void bitonic_sort(unsigned *keys)
{
    __shared__ unsigned tile[256];
    unsigned self = threadIdx.x;
    tile[self] = keys[global_id()];
    for (unsigned size = 2; size <= blockDim.x; size *= 2)
        for (unsigned stride = size / 2; stride; stride /= 2) {
            __syncthreads();
            unsigned other = self ^ stride, a = tile[self], b = tile[other];
            if (other > self && (a > b) == !(self & size)) {
                tile[self] = b;
                tile[other] = a;
            }
        }
    __syncthreads();
    keys[global_id()] = tile[self];
}

__global__ void nearest_centre(const float *points, const float *centres, int *members, float *distances, int dimensions, int count)
{
    float best = __builtin_inff();
    int winner = 0;
    for (int c = 0; c < count; c++) {
        float sum = 0;
        for (int d = 0; d < dimensions; d++) {
            float gap = points[global_id() * dimensions + d] - centres[c * dimensions + d];
            sum += gap * gap;
        }
        if (sum < best) {
            best = sum;
            winner = c;
        }
    }
    distances[global_id()] = __builtin_sqrtf(best);
    __nvvm_atom_add_gen_i(members + winner, 1);
}
