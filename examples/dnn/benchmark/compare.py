"""Times the shipped softmax and RMSNorm beside PyTorch's, and beside a copy of the same bytes.

usage: compare.py BINDING.so SHAPES.csv TIMES.csv, with examples/common on PYTHONPATH
"""

import ctypes
import sys

import torch

import timing

LARGE_INPUT_BYTES = 64 << 20


def measure(library, timer, shape):
    rows, columns = int(shape["rows"]), int(shape["columns"])
    dtype, rms_norm = timing.DTYPES[shape["dtype"]], shape["direction"] == "rms_norm"

    def ours(x, weight, y):
        timing.call(library.dnn_rows, rows, columns, dtype == torch.float16, rms_norm, x, weight, y)
        return y

    def pytorch(x, weight, y):
        if rms_norm:
            return torch.nn.functional.rms_norm(x, (columns,), weight, 1e-6)
        return torch.softmax(x, 1, out=y)

    def copy(x, _, y):
        return y.copy_(x)

    sets = timing.operand_sets([(rows, columns), (columns,), (rows, columns)], dtype)
    timing.require_agreement(ours, pytorch, sets[0], shape)
    times = timer.microseconds([ours, pytorch, copy], sets)
    return {"bytes": sets[0][0].nbytes} | dict(zip(("ours_us", "pytorch_us", "copy_us"), times))


def main(binding, shapes, times):
    library, timer = ctypes.CDLL(binding), timing.Timer()
    rows = [shape | measure(library, timer, shape) for shape in timing.read_shapes(shapes)]
    timing.write_times(times, rows)

    def by_operation(some):
        return timing.grouped(some, lambda row: f"{row['direction']}, {row['dtype']}") | {"all": some}

    timing.print_table(
        "Speed relative to PyTorch", by_operation(rows), lambda row: row["pytorch_us"] / row["ours_us"]
    )
    # Some sizes copy slowly, so the yardstick is the fastest copy of all.
    large = [row for row in rows if row["bytes"] >= LARGE_INPUT_BYTES]
    peak = max(row["bytes"] / row["copy_us"] for row in large)
    timing.print_table(
        f"Share of the copy bandwidth ({2 * peak / 1e6:.2f} TB/s) on inputs of 64 MiB or more",
        by_operation(large),
        lambda row: row["bytes"] / row["ours_us"] / peak,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
