"""Triton kernels of a training step."""
import triton
import triton.language as tl


@triton.jit
def column_moments(x: "*fp16", mean: "*fp32", spread: "*fp32", rows: "u32", columns: "i32", BLOCK: tl.constexpr = 32):
    column = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    squares = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, rows, BLOCK):
        row = start + tl.arange(0, BLOCK)[:, None]
        tile = tl.load(x + row * columns + column[None, :], mask=row < rows, other=0.0).to(tl.float32)
        total += tile
        squares += tile * tile
    average = tl.sum(total, 0) / rows
    tl.store(mean + column, average)
    tl.store(spread + column, tl.rsqrt(tl.sum(squares, 0) / rows - average * average + 1e-5))


@triton.jit
def split_product(a: "*fp32", b: "*fp32", c: "*fp32", n: "i32", k: "i32", BLOCK: tl.constexpr = 32):
    lane = tl.arange(0, BLOCK)
    rows = (tl.program_id(0) // (n // BLOCK) * BLOCK + lane)[:, None]
    columns = (tl.program_id(0) % (n // BLOCK) * BLOCK + lane)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(tl.program_id(1) * BLOCK, k, 4 * BLOCK):
        total += tl.dot(tl.load(a + rows * k + start + lane[None, :]), tl.load(b + (start + lane[:, None]) * n + columns))
    tl.atomic_add(c + rows * n + columns, total)


@triton.jit
def adam_step(weight: "*fp32", gradient: "*bf16", mean: "*fp32", spread: "*fp32", rate: "fp32", n: "i32", BLOCK: tl.constexpr = 1024):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gradient + at, mask=at < n).to(tl.float32)
    m = 0.9 * tl.load(mean + at, mask=at < n) + 0.1 * g
    v = 0.99 * tl.load(spread + at, mask=at < n) + 0.01 * g * g
    tl.store(mean + at, m, mask=at < n)
    tl.store(spread + at, v, mask=at < n)
    tl.store(weight + at, tl.load(weight + at, mask=at < n) - rate * m / (tl.sqrt(v) + 1e-8), mask=at < n)
