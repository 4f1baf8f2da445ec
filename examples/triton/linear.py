"""A linear layer with a ReLU, as a Triton kernel. Only its decorator is kernsel's.

With no GPU, run it under TRITON_INTERPRET=1, which in Triton 3.6 needs NumPy below 2.4.
"""

import random
import time
from typing import Any

import torch
import triton
import triton.language as tl

import kernsel

Operands = tuple[torch.Tensor, torch.Tensor, torch.Tensor]

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

CONFIGS = [
    triton.Config({"TILE_M": m, "TILE_N": n, "TILE_K": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in [
        (64, 64, 32, 4, 3),
        (16, 32, 128, 2, 4),
        (16, 64, 128, 4, 4),
        (16, 128, 64, 4, 4),
        (32, 32, 128, 4, 4),
        (32, 64, 64, 4, 5),
        (64, 32, 128, 4, 4),
        (64, 64, 64, 4, 4),
        (64, 64, 128, 4, 3),
        (64, 128, 64, 4, 4),
        (64, 256, 32, 4, 4),
        (128, 64, 64, 4, 4),
        (128, 128, 32, 4, 4),
        (128, 128, 64, 8, 3),
        (128, 256, 64, 8, 3),
        (256, 128, 64, 8, 3),
    ]
]


@kernsel.autotune(configs=CONFIGS, key=["M", "N", "K"])  # was triton.autotune
@triton.jit
def linear_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    depth = tl.arange(0, TILE_K)
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, K, TILE_K):
        across, down = start + depth[None, :], start + depth[:, None]
        inputs = tl.load(x + rows * K + across, (rows < M) & (across < K), 0.0)
        weights = tl.load(weight + columns * K + down, (columns < N) & (down < K), 0.0)
        sums = tl.dot(inputs, weights, sums)
    sums += tl.load(bias + columns, columns < N, 0.0)
    tl.store(y + rows * N + columns, tl.maximum(sums, 0.0), (rows < M) & (columns < N))


def linear(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, kernel: Any = linear_kernel
) -> torch.Tensor:
    (m, k), n = x.shape, weight.shape[0]
    y = x.new_empty(m, n)

    def grid(knobs: dict[str, int]) -> tuple[int, int]:
        return triton.cdiv(m, knobs["TILE_M"]), triton.cdiv(n, knobs["TILE_N"])

    kernel[grid](x, weight, bias, y, m, n, k)
    return y


def make_operands(m: int, n: int, k: int) -> Operands:
    x, weight, bias = (
        torch.randn(shape, dtype=torch.float16, device=DEVICE) for shape in ((m, k), (n, k), n)
    )
    return x, weight, bias


def main() -> None:
    shapes, most_rows, width = (60, 4096, 2048) if DEVICE == "cuda" else (2, 32, 32)
    for m in random.Random(0).sample(range(1, most_rows), shapes):
        x, weight, bias = make_operands(m, width, width)
        start, timings = time.perf_counter(), linear_kernel.timings
        y = linear(x, weight, bias)
        stall = time.perf_counter() - start
        right = torch.relu(x.float() @ weight.float().T + bias)
        torch.testing.assert_close(y.float(), right, rtol=1e-2, atol=1e-1)
        print(
            f"{m:5} rows: {1000 * stall:7.1f} ms, {linear_kernel.timings - timings:2} timings,",
            linear_kernel.best_config.kwargs,
        )


if __name__ == "__main__":
    main()
