"""Triton kernels that move their tiles with TMA."""
import triton
import triton.language as tl


@triton.jit
def windowed_attention(q: "tensordesc<fp16[128,64]>", k: "tensordesc<fp16[64,64]>", v: "tensordesc<fp16[64,64]>",
                       out: "tensordesc<fp16[128,64]>", sums: "*fp32", window: "i32", SPECIALIZE: tl.constexpr = True):
    first = tl.program_id(0) * 128
    query = q.load([first, 0])
    total = tl.zeros((128,), tl.float32)
    result = tl.zeros((128, 64), tl.float32)
    for start in tl.range(tl.maximum(first - window, 0), first + window, 64, warp_specialize=SPECIALIZE):
        weights = tl.exp(tl.dot(query, k.load([start, 0]).T) * 0.125)
        total += tl.sum(weights, 1)
        result = tl.dot(weights.to(tl.float16), v.load([start, 0]), result)
    tl.store(sums + first + tl.arange(0, 128), tl.log(total))
    out.store([first, 0], (result / total[:, None]).to(tl.float16))


@triton.jit
def normalised_product(x: "tensordesc<fp16[64,64]>", weights: "tensordesc<fp16[128,64]>", out: "tensordesc<fp16[64,128]>",
                       bias: "*fp32", depth: "i32"):
    row = tl.program_id(0) * 64
    total = tl.zeros((64, 128), tl.float32)
    for k in range(0, depth, 64):
        total = tl.dot(x.load([row, k]), weights.load([0, k]).T, total)
    total += tl.load(bias + tl.arange(0, 128))[None, :]
    scale = tl.rsqrt(tl.sum(total * total, 1) / 128 + 1e-6)
    out.store([row, 0], tl.maximum(total * scale[:, None], 0).to(tl.float16))
