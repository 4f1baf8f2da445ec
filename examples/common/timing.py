"""Times our kernels and PyTorch's in one way: as a graph of launches whose inputs are not in cache."""

import csv
import ctypes
import math
import statistics

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16}
REPLAYS = 7


def read_shapes(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_times(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)


def call(function, *arguments):
    """Calls a C function with tensors as pointers, and the current stream last."""
    values = [ctypes.c_void_p(x.data_ptr()) if torch.is_tensor(x) else x for x in arguments]
    if function(*values, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)) != 0:
        raise RuntimeError(f"{function.__name__} failed")


def operand_sets(sizes, dtype):
    """Random tensors for each launch of a graph: 20 sets, or fewer if they would pass 1 GiB."""
    torch.cuda.empty_cache()
    byte_count = sum(map(math.prod, sizes)) * dtype.itemsize
    count = max(2, min(20, (1 << 30) // byte_count))
    return [[torch.randn(size, dtype=dtype, device="cuda") for size in sizes] for _ in range(count)]


def require_agreement(ours, theirs, operands, shape):
    """Both sides must compute the same thing. The last operand is the output."""
    wanted = theirs(*operands).to(torch.float32, copy=True)
    operands[-1].fill_(math.nan)
    error = ((ours(*operands).float() - wanted).norm() / wanted.norm()).item()
    if not error < (5e-3 if operands[-1].dtype == torch.float16 else 1e-4):
        raise RuntimeError(f"{shape}: the results differ by {error}")


class Timer:
    def __init__(self):
        torch.cuda.set_stream(torch.cuda.Stream())
        self._filler = torch.ones(1 << 27, device="cuda")

    def microseconds(self, launches, sets):
        """The median time of one call of each launch. Their replays take turns."""
        graphs = [self._capture(launch, sets) for launch in launches]
        rounds = [[self._replay(graph) for graph, _ in graphs] for _ in range(REPLAYS)]
        torch.cuda.synchronize()
        return [
            statistics.median(start.elapsed_time(stop) for start, stop in samples)
            * 1000
            / len(sets)
            for samples in zip(*rounds)
        ]

    @staticmethod
    def _capture(launch, sets):
        launch(*sets[0])
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        # Results are kept, or PyTorch would write them all to one place that stays in cache.
        results = [launch(*operands) for operands in sets]
        graph.capture_end()
        return graph, results

    def _replay(self, graph):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # Reading 512 MiB empties the caches, and gives the host time to queue the rest.
        self._filler.sum()
        start.record()
        graph.replay()
        stop.record()
        return start, stop


def grouped(rows, name_of):
    names = sorted({name_of(row) for row in rows})
    return {name: [row for row in rows if name_of(row) == name] for name in names}


def print_table(title, groups, ratio_of):
    print(f"\n{title}, on {torch.cuda.get_device_name()} with PyTorch {torch.__version__}:\n")
    print("| Shapes | Count | Geometric mean | Least | Greatest |\n|---|--:|--:|--:|--:|")
    for name, rows in groups.items():
        ratios = [ratio_of(row) for row in rows]
        mean = statistics.geometric_mean(ratios)
        print(f"| {name} | {len(rows)} | {mean:.2f} | {min(ratios):.2f} | {max(ratios):.2f} |")
