// CUB's device-wide differences and a three-way partition.
#include <cub/cub.cuh>

struct Below {
    int limit;
    __device__ bool operator()(int value) const { return value < limit; }
};

void run(void *scratch, size_t &size, int *in, int *low, int *middle, int *high, int *counts, int n)
{
    cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, size, in, low, n);
    cub::DevicePartition::If(scratch, size, in, low, middle, high, counts, n, Below{0}, Below{100});
}
