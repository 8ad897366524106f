// CUB's block-wide merge sort and histogram.
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_store.cuh>

__global__ void merge_sort_tile(float *keys, int count)
{
    using Sort = cub::BlockMergeSort<float, 64, 4>;
    __shared__ Sort::TempStorage scratch;
    float items[4];
    cub::LoadDirectBlocked(threadIdx.x, keys, items, count, INFINITY);
    Sort(scratch).Sort(items, [](float a, float b) { return a < b; });
    cub::StoreDirectBlocked(threadIdx.x, keys, items, count);
}

__global__ void histogram_tile(const unsigned char *samples, unsigned *bins)
{
    using Histogram = cub::BlockHistogram<unsigned char, 128, 8, 256, cub::BLOCK_HISTO_ATOMIC>;
    __shared__ Histogram::TempStorage scratch;
    __shared__ unsigned counts[256];
    unsigned char items[8];
    cub::LoadDirectStriped<128>(threadIdx.x, samples + blockIdx.x * 1024, items);
    Histogram(scratch).Histogram(items, counts);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += 128)
        atomicAdd(bins + bin, counts[bin]);
}
