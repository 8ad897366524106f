"""Triton kernels of a transformer's forward pass."""
import triton
import triton.language as tl


@triton.jit
def softmax(x: "*fp32", y: "*fp32", columns: "u32", BLOCK: tl.constexpr = 1024):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, mask=column < columns, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights / tl.sum(weights), mask=column < columns)


@triton.jit
def attention(q: "*fp16", k: "*fp16", v: "*fp16", out: "*fp16", length: "i32", scale: "fp32", BLOCK: tl.constexpr = 64):
    lane = tl.arange(0, BLOCK)
    tile = lane[:, None] * BLOCK + lane[None, :]
    own = tl.program_id(0) * BLOCK * BLOCK + tile
    query = tl.load(q + own)
    peak = tl.full((BLOCK,), -float("inf"), tl.float32)
    total = tl.zeros((BLOCK,), tl.float32)
    result = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, length, BLOCK):
        scores = tl.dot(query, tl.trans(tl.load(k + start * BLOCK + tile))) * scale
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - higher[:, None])
        decay = tl.exp2(peak - higher)
        total = total * decay + tl.sum(weights, 1)
        result = tl.dot(weights.to(tl.float16), tl.load(v + start * BLOCK + tile), result * decay[:, None])
        peak = higher
    tl.store(out + own, result / total[:, None])


@triton.jit
def gated_dropout(x: "*bf16", gate: "*bf16", y: "*bf16", count: "i32", seed: "u32", rate: "fp32", BLOCK: tl.constexpr = 512):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + at, mask=at < count).to(tl.float32)
    value = tl.load(x + at, mask=at < count) * g * tl.sigmoid(g)
    tl.store(y + at, tl.where(tl.rand(seed, at) > rate, value / (1 - rate), 0), mask=at < count)


@triton.jit
def matmul_int8(a: "*i8", b: "*i8", scales: "*fp32", c: "*fp16", size: "i32", BLOCK: tl.constexpr = 64):
    k = tl.arange(0, BLOCK)
    rows = tl.program_id(0) * BLOCK + k
    columns = tl.program_id(1) * BLOCK + k
    total = tl.zeros((BLOCK, BLOCK), tl.int32)
    for start in range(0, size, BLOCK):
        left = tl.load(a + rows[:, None] * size + start + k[None, :])
        right = tl.load(b + columns[None, :] * size + start + k[:, None])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * size + columns[None, :], total * tl.load(scales + rows)[:, None])
