"""Triton kernels that move their tiles with TMA."""
import triton
import triton.language as tl


@triton.jit
def persistent_product(a: "tensordesc<fp16[128,64]>", b: "tensordesc<fp16[128,64]>", c: "tensordesc<fp16[128,128]>",
                       rows: "i32", columns: "i32", depth: "i32", SPECIALIZE: tl.constexpr = True):
    across = tl.cdiv(columns, 128)
    for tile in tl.range(tl.program_id(0), tl.cdiv(rows, 128) * across, tl.num_programs(0), warp_specialize=SPECIALIZE):
        row, column = tile // across * 128, tile % across * 128
        total = tl.zeros((128, 128), tl.float32)
        for k in range(0, depth, 64):
            total = tl.dot(a.load([row, k]), b.load([column, k]).T, total)
        c.store([row, column], total.to(tl.float16))


@triton.jit
def causal_attention(q: "*bf16", k: "*bf16", v: "*bf16", out: "*bf16", length: "i32", scale: "fp32", HEAD: tl.constexpr = 64):
    queries = tl.make_tensor_descriptor(q, [length, HEAD], [HEAD, 1], [128, HEAD])
    keys = tl.make_tensor_descriptor(k, [length, HEAD], [HEAD, 1], [64, HEAD])
    values = tl.make_tensor_descriptor(v, [length, HEAD], [HEAD, 1], [64, HEAD])
    first = tl.program_id(0) * 128
    query = queries.load([first, 0])
    own = first + tl.arange(0, 128)
    peak = tl.full((128,), -1e30, tl.float32)
    total = tl.zeros((128,), tl.float32)
    result = tl.zeros((128, HEAD), tl.float32)
    for start in range(0, first + 128, 64):
        scores = tl.dot(query, keys.load([start, 0]).T) * scale
        scores = tl.where(own[:, None] >= start + tl.arange(0, 64)[None, :], scores, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        total = total * fade + tl.sum(weights, 1)
        result = tl.dot(weights.to(tl.bfloat16), values.load([start, 0]), result * fade[:, None])
        peak = higher
    tl.store(out + own[:, None] * HEAD + tl.arange(0, HEAD)[None, :], (result / total[:, None]).to(tl.bfloat16))


@triton.jit
def gated_product(x: "tensordesc<bf16[64,64]>", up: "tensordesc<bf16[64,128]>", gate: "tensordesc<bf16[64,128]>",
                  out: "tensordesc<bf16[64,128]>", depth: "i32"):
    row, column = tl.program_id(0) * 64, tl.program_id(1) * 128
    raised = tl.zeros((64, 128), tl.float32)
    opened = tl.zeros((64, 128), tl.float32)
    for k in range(0, depth, 64):
        tile = x.load([row, k])
        raised = tl.dot(tile, up.load([k, column]), raised)
        opened = tl.dot(tile, gate.load([k, column]), opened)
    out.store([row, column], (raised * tl.sigmoid(opened)).to(tl.bfloat16))
