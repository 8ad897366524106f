"""Triton kernels for sampling, losses, position encoding and FP8 products."""
import triton
import triton.language as tl


@triton.jit
def cumsum(x: "*fp32", y: "*fp32", columns: "i32", BLOCK: tl.constexpr = 1024):
    row = tl.program_id(0).to(tl.int64) * columns
    carried = 0.0
    for start in range(0, columns, BLOCK):
        at = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + at, mask=at < columns, other=0)
        tl.store(y + row + at, carried + tl.cumsum(values), mask=at < columns)
        carried += tl.sum(values)


@triton.jit
def cross_entropy(logits: "*bf16", labels: "*i64", loss: "*fp32", correct: "*i32", classes: "i32", BLOCK: tl.constexpr = 2048):
    at = tl.arange(0, BLOCK)
    row = logits + tl.program_id(0) * classes
    label = tl.load(labels + tl.program_id(0))
    values = tl.load(row + at, mask=at < classes, other=-1e30).to(tl.float32)
    peak, guess = tl.max(values, 0, return_indices=True)
    weights = tl.exp(values - peak)
    total = tl.sum(weights)
    tl.atomic_add(loss, peak + tl.log(total) - tl.load(row + label))
    tl.atomic_add(correct, (guess == label).to(tl.int32))
    tl.store(row + at, weights / total - (at == label).to(tl.float32), mask=at < classes)


@triton.jit
def rotary(x: "*fp16", angles: "*fp32", count: "u32", half: "u32", length: "u32", BLOCK: tl.constexpr = 256):
    at = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)).to(tl.uint32)
    inside = at < count
    first = x + at // half * half * 2 + at % half
    angle = angles + (at // half % length * half + at % half) * 2
    a, b = tl.load(first, mask=inside), tl.load(first + half, mask=inside)
    cos, sin = tl.load(angle, mask=inside), tl.load(angle + 1, mask=inside)
    tl.store(first, a * cos - b * sin, mask=inside)
    tl.store(first + half, a * sin + b * cos, mask=inside)


@triton.jit
def linear_fp8(x: "*fp8e4nv", w: "*fp8e4nv", bias: "*fp32", y: "*bf16", height: "i32", depth: "i32", width: "i32", BLOCK: tl.constexpr = 64):
    lane = tl.arange(0, BLOCK)
    rows = (tl.program_id(0) // tl.cdiv(width, BLOCK) * BLOCK + lane)[:, None]
    columns = (tl.program_id(0) % tl.cdiv(width, BLOCK) * BLOCK + lane)[None, :]
    left, right = x + rows * depth + lane[None, :], w + columns * depth + lane[:, None]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for _ in range(tl.cdiv(depth, BLOCK)):
        total = tl.dot(tl.load(left, mask=rows < height, other=0.0), tl.load(right), total)
        left += BLOCK
        right += BLOCK
    tl.store(y + rows * width + columns, tl.maximum(total + tl.load(bias + columns), 0), mask=rows < height)


@triton.jit
def swiglu_backward(gate: "*bf16", up: "*bf16", gradient: "*bf16", n: "i32", BLOCK: tl.constexpr = 1024):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + at, mask=at < n).to(tl.float32)
    u = tl.load(up + at, mask=at < n).to(tl.float32)
    d = tl.load(gradient + at, mask=at < n).to(tl.float32)
    s = tl.sigmoid(g)
    tl.store(up + at, d * g * s, mask=at < n)
    tl.store(gate + at, d * u * s * (1 + g * (1 - s)), mask=at < n)
