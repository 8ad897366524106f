// Integer kernels: 64-bit arithmetic, division, carries, atomics and warp votes.
using u64 = unsigned long long;

__global__ void random_walk(u64 seed, int *ends, int steps)
{
    u64 id = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    u64 state = seed + id * 0x9e3779b97f4a7c15ull;
    int position = 0;
    for (int i = 0; i < steps; i++) {
        state = state * 6364136223846793005ull + (id << 1 | 1);
        unsigned bits = ((state >> 18) ^ state) >> 27;
        position += (int)(__funnelshift_r(bits, bits, state >> 59) % 7) - 3;
    }
    ends[id] = position;
}

__global__ void power_mod(const u64 *bases, u64 *out, u64 exponent, u64 modulus)
{
    u64 base = bases[threadIdx.x] % modulus, result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    out[threadIdx.x] = result;
}

__global__ void add128(const uint4 *a, uint4 *b)
{
    uint4 x = a[threadIdx.x], y = b[threadIdx.x];
    asm("add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5;\n\t"
        "addc.cc.u32 %2, %2, %6;\n\taddc.u32 %3, %3, %7;"
        : "+r"(y.x), "+r"(y.y), "+r"(y.z), "+r"(y.w)
        : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w));
    b[threadIdx.x] = y;
}

struct Layout {
    int sizes[4];
    long long strides[4];
};

__global__ void strided_copy(const float *in, float *out, Layout layout, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    long long offset = 0;
    for (int axis = 3, rest = i; axis >= 0; rest /= layout.sizes[axis--])
        offset += rest % layout.sizes[axis] * layout.strides[axis];
    out[i] = in[offset];
}

__global__ void expand_frontier(const int *starts, const int *edges, int *depths, int *queue, int *tail, int depth)
{
    int node = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
    if (depths[node] != depth)
        return;
    for (int e = starts[node], end = starts[node + 1]; e < end; e++) {
        bool fresh = atomicCAS(depths + edges[e], -1, depth + 1) == -1;
        unsigned mask = __ballot_sync(__activemask(), fresh);
        if (fresh) {
            int leader = __ffs(mask) - 1, base = 0;
            if (lane == leader)
                base = atomicAdd(tail, __popc(mask));
            queue[__shfl_sync(mask, base, leader) + __popc(mask & ((1u << lane) - 1))] = edges[e];
        }
    }
}
