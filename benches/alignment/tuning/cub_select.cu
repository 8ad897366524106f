// CUB's device-wide selection.
#include <cub/device/device_select.cuh>

void keep_flagged(void *scratch, size_t &bytes, const int *in, const char *flags, int *out, int *kept, int count)
{
    cub::DeviceSelect::Flagged(scratch, bytes, in, flags, out, kept, count);
}
