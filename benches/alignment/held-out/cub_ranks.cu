// CUB's block-wide radix sort and warp-wide scan.
#include <cub/cub.cuh>

__global__ void sort_tiles(unsigned short *keys, float *values)
{
    using Sort = cub::BlockRadixSort<unsigned short, 128, 4, float>;
    __shared__ Sort::TempStorage scratch;
    unsigned short own[4];
    float carried[4];
    cub::LoadDirectStriped<128>(threadIdx.x, keys + blockIdx.x * 512, own);
    cub::LoadDirectStriped<128>(threadIdx.x, values + blockIdx.x * 512, carried);
    Sort(scratch).SortDescendingBlockedToStriped(own, carried);
    cub::StoreDirectStriped<128>(threadIdx.x, keys + blockIdx.x * 512, own);
    cub::StoreDirectStriped<128>(threadIdx.x, values + blockIdx.x * 512, carried);
}

__global__ void running_totals(double *values)
{
    __shared__ cub::WarpScan<double>::TempStorage scratch[4];
    cub::WarpScan<double>(scratch[threadIdx.x / 32]).ExclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}
