"""Times the shipped GEMM beside the vendor's BLAS, which PyTorch calls.

usage: compare.py BINDING.so SHAPES.csv TIMES.csv, with examples/common on PYTHONPATH
"""

import ctypes
import sys

import torch

import timing


def measure(library, timer, shape):
    m, n, k, batch = (int(shape[name]) for name in ("m", "n", "k", "batch"))
    trans_a, trans_b = shape["trans_a"] == "T", shape["trans_b"] == "T"
    dtype = timing.DTYPES[shape["dtype"]]

    def ours(a, b, c):
        half = dtype == torch.float16
        timing.call(library.blas_gemm, m, n, k, batch, trans_a, trans_b, half, a, b, c)
        return c

    def vendor(a, b, c):
        # PyTorch is row-major, so it computes the transpose of C. It copies no operand to do so.
        left, right = b.mT if trans_b else b, a.mT if trans_a else a
        return torch.matmul(left.squeeze(0), right.squeeze(0), out=c.squeeze(0)).view_as(c)

    sizes = [(m, k) if trans_a else (k, m), (k, n) if trans_b else (n, k), (n, m)]
    sets = timing.operand_sets([(batch, *size) for size in sizes], dtype)
    timing.require_agreement(ours, vendor, sets[0], shape)
    return dict(zip(("ours_us", "vendor_us"), timer.microseconds([ours, vendor], sets)))


def main(binding, shapes, times):
    library, timer = ctypes.CDLL(binding), timing.Timer()
    torch.backends.cuda.matmul.allow_tf32 = False
    rows = [shape | measure(library, timer, shape) for shape in timing.read_shapes(shapes)]
    timing.write_times(times, rows)

    def speed(row):
        return row["vendor_us"] / row["ours_us"]

    groups = timing.grouped(rows, lambda row: f"{row['family']}, {row['dtype']}")
    timing.print_table("Speed relative to the vendor's BLAS", groups | {"all": rows}, speed)


if __name__ == "__main__":
    main(*sys.argv[1:])
