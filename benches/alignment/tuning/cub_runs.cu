// Run-length coding from CUB's block-wide parts.
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

__global__ void encode_runs(const int *in, int2 *runs, int count)
{
    using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Edges = cub::BlockDiscontinuity<int, 128>;
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Load::TempStorage load;
    __shared__ Edges::TempStorage edges;
    __shared__ Scan::TempStorage scan;
    int items[4], heads[4], slots[4];
    Load(load).Load(in, items, count, 0);
    Edges(edges).FlagHeads(heads, items, [](int a, int b) { return a != b; });
    Scan(scan).ExclusiveSum(heads, slots);
    for (int i = 0; i < 4; i++)
        if (heads[i])
            runs[slots[i]] = make_int2(items[i], threadIdx.x * 4 + i);
}

__global__ void decode_runs(const short *values, const unsigned *lengths, short *out)
{
    using Decode = cub::BlockRunLengthDecode<short, 64, 2, 4>;
    __shared__ Decode::TempStorage scratch;
    short run_values[2], items[4];
    unsigned run_lengths[2], total;
    cub::LoadDirectBlocked(threadIdx.x, values, run_values);
    cub::LoadDirectBlocked(threadIdx.x, lengths, run_lengths);
    Decode decode(scratch, run_values, run_lengths, total);
    for (unsigned done = 0; done < total; done += 256) {
        decode.RunLengthDecode(items, done);
        cub::StoreDirectBlocked(threadIdx.x, out + done, items, total - done);
    }
}
