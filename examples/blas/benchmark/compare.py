"""Times the shipped GEMM beside the vendor's BLAS, which PyTorch calls.

usage: compare.py BINDING.so SHAPES.csv TIMES.csv, with examples/common on PYTHONPATH
"""

import collections
import ctypes
import sys
from dataclasses import asdict, dataclass

import timing
import torch


@dataclass
class Times:
    pick: str
    ours_us: float
    vendor_us: float


def measure(library: ctypes.CDLL, timer: timing.Timer, shape: timing.Shape) -> Times:
    m, n, k, batch = (int(shape[name]) for name in ("m", "n", "k", "batch"))
    trans_a, trans_b = shape["trans_a"] == "T", shape["trans_b"] == "T"
    dtype = timing.DTYPES[shape["dtype"]]
    problem = m, n, k, batch, trans_a, trans_b, dtype == torch.float16

    def ours(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
        timing.call(library.blas_gemm, *problem, a, b, c)
        return c

    def vendor(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
        # PyTorch is row-major, so it computes the transpose of C. It copies no operand to do so.
        left, right = b.mT if trans_b else b, a.mT if trans_a else a
        return torch.matmul(left.squeeze(0), right.squeeze(0), out=c.squeeze(0)).view_as(c)

    sizes = [(m, k) if trans_a else (k, m), (k, n) if trans_b else (n, k), (n, m)]
    sets = timing.operand_sets([(batch, *size) for size in sizes], dtype)
    timing.require_agreement(ours, vendor, sets[0], shape)
    (pick,) = timing.names_from(library.blas_solution, *problem)
    return Times(pick, *timer.microseconds([ours, vendor], sets))


def main(binding: str, shapes: str, output: str) -> None:
    library, timer = ctypes.CDLL(binding), timing.Timer()
    torch.backends.cuda.matmul.allow_tf32 = False
    rows = [(shape, measure(library, timer, shape)) for shape in timing.read_shapes(shapes)]
    timing.write_times(output, [shape | asdict(times) for shape, times in rows])
    timing.print_table(
        "Speed relative to the vendor's BLAS",
        rows,
        lambda row: f"{row[0]['family']}, {row[0]['dtype']}",
        lambda row: row[1].vendor_us / row[1].ours_us,
    )
    engines = collections.Counter(times.pick.partition("[")[0] for _, times in rows)
    print("\nPicks:", ", ".join(f"{name} {count}" for name, count in engines.most_common()))


if __name__ == "__main__":
    main(*sys.argv[1:])
