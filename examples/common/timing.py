"""Times our kernels and PyTorch's alike: as a graph of launches whose inputs are not in cache.

kernsel has no part in this timing, so it can judge kernsel's picks.
"""

import csv
import ctypes
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16}
REPLAYS = 7

Shape = dict[str, str]
Launch = Callable[..., torch.Tensor]
CFunction = Callable[..., int]
Row = TypeVar("Row")


def read_shapes(path: str) -> list[Shape]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_times(path: str, rows: Sequence[Mapping[str, object]]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def call(function: CFunction, *arguments: object) -> None:
    """Calls a C function with tensors as pointers, and the current stream last."""
    values = [
        ctypes.c_void_p(x.data_ptr()) if isinstance(x, torch.Tensor) else x for x in arguments
    ]
    if function(*values, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)) != 0:
        raise RuntimeError(f"{function.__name__} failed")


def names_from(function: CFunction, *arguments: object) -> list[str]:
    """Calls a C function that tells names to the callback that it takes last."""
    names: list[str] = []
    tell = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda name: names.append(name.decode()))
    if function(*arguments, tell) != 0:
        raise RuntimeError(f"{function.__name__} failed")
    return names


def operand_sets(sizes: Sequence[tuple[int, ...]], dtype: torch.dtype) -> list[list[torch.Tensor]]:
    """Random tensors for each launch of a graph: 20 sets, or fewer if they would pass 1 GiB."""
    torch.cuda.empty_cache()
    byte_count = sum(map(math.prod, sizes)) * dtype.itemsize
    count = max(2, min(20, (1 << 30) // byte_count))
    return [[torch.randn(size, dtype=dtype, device="cuda") for size in sizes] for _ in range(count)]


def require_agreement(
    ours: Launch, theirs: Launch, operands: Sequence[torch.Tensor], shape: Shape
) -> None:
    """Both sides must compute the same thing. The last operand is the output."""
    wanted = theirs(*operands).to(torch.float32, copy=True)
    operands[-1].fill_(math.nan)
    error = ((ours(*operands).float() - wanted).norm() / wanted.norm()).item()
    if not error < (5e-3 if operands[-1].dtype == torch.float16 else 1e-4):
        raise RuntimeError(f"{shape}: the results differ by {error}")


class Timer:
    def __init__(self) -> None:
        torch.cuda.set_stream(torch.cuda.Stream())
        self._filler = torch.ones(1 << 27, device="cuda")

    def microseconds(
        self, launches: Sequence[Launch], sets: Sequence[Sequence[torch.Tensor]]
    ) -> list[float]:
        """The median time of one call of each launch. Their replays take turns."""
        graphs = [self._capture(launch, sets) for launch in launches]
        rounds = [[self._replay(graph) for graph, _ in graphs] for _ in range(REPLAYS)]
        torch.cuda.synchronize()
        medians = [
            statistics.median(start.elapsed_time(stop) for start, stop in samples)
            for samples in zip(*rounds, strict=True)
        ]
        return [round(1000 * median / len(sets), 3) for median in medians]

    @staticmethod
    def _capture(
        launch: Launch, sets: Sequence[Sequence[torch.Tensor]]
    ) -> tuple[torch.cuda.CUDAGraph, list[torch.Tensor]]:
        launch(*sets[0])
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        # Results are kept, or PyTorch would write them all to one place that stays in cache.
        results = [launch(*operands) for operands in sets]
        graph.capture_end()
        return graph, results

    def _replay(self, graph: torch.cuda.CUDAGraph) -> tuple[torch.cuda.Event, torch.cuda.Event]:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # Reading 512 MiB empties the caches, and gives the host time to queue the rest.
        self._filler.sum()
        start.record()
        graph.replay()
        stop.record()
        return start, stop


def print_table(
    title: str,
    rows: Sequence[Row],
    group_of: Callable[[Row], str],
    ratio_of: Callable[[Row], float],
) -> None:
    print(f"\n{title}, on {torch.cuda.get_device_name()} with PyTorch {torch.__version__}:\n")
    print("| Shapes | Count | Geometric mean | Least | Greatest | Over 10% slower |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in [*sorted(set(map(group_of, rows))), "all"]:
        ratios = [ratio_of(row) for row in rows if name in (group_of(row), "all")]
        figures = statistics.geometric_mean(ratios), min(ratios), max(ratios)
        cells = " | ".join(f"{figure:.3f}" for figure in figures)
        print(f"| {name} | {len(ratios)} | {cells} | {sum(1.1 * ratio < 1 for ratio in ratios)} |")
