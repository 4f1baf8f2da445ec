"""Times the shipped softmax and RMSNorm beside each of the library's solutions, PyTorch's kernels,
and a copy of the same bytes. It writes a timing table of the solutions.

usage: compare.py BINDING.so SHAPES.csv TIMES.csv, with examples/common on PYTHONPATH
"""

import ctypes
import sys
from dataclasses import dataclass

import timing
import torch

LARGE_INPUT_BYTES = 64 << 20


@dataclass
class Times:
    shape: timing.Shape
    input_bytes: int
    ours_us: float
    pytorch_us: float
    copy_us: float
    solutions_us: dict[str, float]

    def operation(self) -> str:
        return f"{self.shape['direction']}, {self.shape['dtype']}"

    def share_of_best(self) -> float:
        return min(self.ours_us, *self.solutions_us.values()) / self.ours_us


def measure(library: ctypes.CDLL, timer: timing.Timer, shape: timing.Shape) -> Times:
    rows, columns = int(shape["rows"]), int(shape["columns"])
    dtype, rms_norm = timing.DTYPES[shape["dtype"]], shape["direction"] == "rms_norm"
    problem = rows, columns, dtype == torch.float16, rms_norm

    def ours(solution: bytes | None) -> timing.Launch:
        def launch(x: torch.Tensor, weight: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            timing.call(library.dnn_rows, solution, *problem, x, weight, y)
            return y

        return launch

    def pytorch(x: torch.Tensor, weight: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        if rms_norm:
            return torch.nn.functional.rms_norm(x, (columns,), weight, 1e-6)
        return torch.softmax(x, 1, out=y)

    def copy(x: torch.Tensor, _: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return y.copy_(x)

    sets = timing.operand_sets([(rows, columns), (columns,), (rows, columns)], dtype)
    timing.require_agreement(ours(None), pytorch, sets[0], shape)
    names = timing.names_from(library.dnn_solutions, *problem)
    launches = [ours(None), pytorch, copy, *(ours(name.encode()) for name in names)]
    ours_us, pytorch_us, copy_us, *others = timer.microseconds(launches, sets)
    solutions_us = dict(zip(names, others, strict=True))
    return Times(shape, sets[0][0].nbytes, ours_us, pytorch_us, copy_us, solutions_us)


def main(binding: str, shapes: str, output: str) -> None:
    library, timer = ctypes.CDLL(binding), timing.Timer()
    rows = [measure(library, timer, shape) for shape in timing.read_shapes(shapes)]
    timing.write_times(
        output,
        [
            {field: row.shape[field] for field in ("rows", "columns", "dtype", "direction")}
            | {"variant": name, "time_us": time_us}
            for row in rows
            for name, time_us in row.solutions_us.items()
        ],
    )
    timing.print_table(
        "Speed relative to the best solution", rows, Times.operation, Times.share_of_best
    )
    timing.print_table(
        "Speed relative to PyTorch", rows, Times.operation, lambda row: row.pytorch_us / row.ours_us
    )
    # Some sizes copy slowly, so the yardstick is the fastest copy of all.
    large = [row for row in rows if row.input_bytes >= LARGE_INPUT_BYTES]
    peak = max(row.input_bytes / row.copy_us for row in large)
    timing.print_table(
        f"Share of the copy bandwidth ({2 * peak / 1e6:.2f} TB/s) on inputs of 64 MiB or more",
        large,
        Times.operation,
        lambda row: row.input_bytes / row.ours_us / peak,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
