// CUB's device-wide segmented reduction.
#include <cub/device/device_segmented_reduce.cuh>

void segment_maxima(void *scratch, size_t &bytes, const int *in, int *out, const int *starts, int segments)
{
    cub::DeviceSegmentedReduce::Max(scratch, bytes, in, out, segments, starts, starts + 1);
}
