// Control flow: a jump table and a call.

// Each thread runs its own bytecode. The dense switch becomes a jump table
// (BRX), and the warp reconverges after it (BSSY, BSYNC).
__global__ void interpret(const unsigned char *code, unsigned *memory, int length)
{
    unsigned *cell = memory + threadIdx.x;
    unsigned value = *cell;
#pragma unroll 1
    for (int pc = 0; pc < length; pc++) {
        switch (code[pc * blockDim.x + threadIdx.x]) {
        case 0: value += *cell; break;
        case 1: *cell = value; break;
        case 2: value = value * value + 1; break;
        case 3: value = __brev(value); break;
        case 4: value = __popc(value); break;
        case 5: value ^= value >> 7; break;
        case 6: value = atomicAdd(memory, value); break;
        case 7: value = memory[value & 255]; break;
        }
    }
    *cell = value;
}

// Stays a function of its own in PTX. ptxas places a copy after the calling kernel.
__device__ __noinline__ unsigned scramble(unsigned key, unsigned seed)
{
    key = (key ^ seed) * 0x2c1b3c6du;
    key = (key ^ (key >> 12)) * 0x297a2d39u;
    return key ^ (key >> 15);
}

// Sets two bits of a Bloom filter: two CALLs that share one RET.
__global__ void bloom_insert(const unsigned *keys, unsigned *filter, unsigned mask)
{
    unsigned key = keys[blockIdx.x * blockDim.x + threadIdx.x];
    unsigned first = scramble(key, 17) & mask;
    unsigned second = scramble(key, first) & mask;
    atomicOr(&filter[first / 32], 1u << (first % 32));
    atomicOr(&filter[second / 32], 1u << (second % 32));
}
