// Query-engine kernels: hashing, division, bit packing, strings and atomics.
using u64 = unsigned long long;

__global__ void group_by_text(const unsigned char *text, const int *starts, const int *amounts, u64 *slots, int *maxima, unsigned capacity)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    u64 hash = 0xcbf29ce484222325ull;
    for (int i = starts[row]; i < starts[row + 1]; i++)
        hash = (hash ^ text[i]) * 0x100000001b3ull;
    for (unsigned slot = __umul64hi(hash, capacity);; slot = (slot + 1) % capacity) {
        u64 seen = atomicCAS(slots + slot, 0, hash);
        if (seen == 0 || seen == hash) {
            atomicMax(maxima + slot, amounts[row]);
            return;
        }
    }
}

__global__ void split_timestamps(const long long *ticks, short4 *parts, long long per_second)
{
    long long seconds = ticks[threadIdx.x] / per_second;
    int within = seconds % 86400;
    parts[threadIdx.x] = make_short4(seconds / 86400, within / 3600, within / 60 % 60, within % 60);
}

__global__ void unpack_deltas(const unsigned *packed, int *out, int bits, int blocks)
{
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    int carried = 0;
    for (int block = 0; block < blocks; block++) {
        unsigned position = (block * 32 + lane) * bits, zigzag;
        unsigned window = __funnelshift_r(packed[position / 32], packed[position / 32 + 1], position);
        asm("bfe.u32 %0, %1, 0, %2;" : "=r"(zigzag) : "r"(window), "r"(bits));
        int value = (zigzag >> 1) ^ -(zigzag & 1);
        for (int distance = 1; distance < 32; distance *= 2) {
            int below = __shfl_up_sync(~0u, value, distance);
            if (lane >= distance)
                value += below;
        }
        out[block * 32 + lane] = carried + value;
        carried += __shfl_sync(~0u, value, 31);
    }
}

__global__ void sample_rows(unsigned *bitmap, u64 *total, u64 seed, u64 threshold)
{
    u64 row = blockIdx.x * (u64)blockDim.x + threadIdx.x, x = seed ^ row;
    for (int round = 0; round < 3; round++) {
        x = (x ^ x >> 31) * 0xd6e8feb86659fd93ull;
        x = (x << 23 | x >> 41) + seed;
    }
    unsigned chosen = __ballot_sync(~0u, x < threshold);
    int count = __syncthreads_count(x < threshold);
    if (row % 32 == 0)
        bitmap[row / 32] = __byte_perm(chosen, 0, 0x0123);
    if (threadIdx.x == 0)
        atomicAdd(total, count);
}
