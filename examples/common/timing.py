"""Times our kernels and PyTorch's in one way: as a graph of launches whose inputs are not in cache."""

import csv
import ctypes
import statistics

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16}
REPLAYS = 7


def read_shapes(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def pointer(tensor):
    return ctypes.c_void_p(None if tensor is None else tensor.data_ptr())


def current_stream():
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)


def copies_for(byte_count):
    """How many launches to put in a graph. Each gets operands of its own."""
    return max(2, min(20, (1 << 30) // byte_count))


class Timer:
    def __init__(self):
        torch.cuda.set_stream(torch.cuda.Stream())
        self._filler = torch.ones(1 << 27, device="cuda")

    def microseconds(self, launches, operand_sets):
        """The median time of one call of each launch. Their replays take turns."""
        graphs = [self._capture(launch, operand_sets) for launch in launches]
        rounds = [[self._replay(graph) for graph, _ in graphs] for _ in range(REPLAYS)]
        torch.cuda.synchronize()
        return [
            statistics.median(start.elapsed_time(stop) for start, stop in samples)
            * 1000
            / len(operand_sets)
            for samples in zip(*rounds)
        ]

    @staticmethod
    def _capture(launch, operand_sets):
        launch(*operand_sets[0])
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        # Results are kept, or PyTorch would write them all to one place that stays in cache.
        results = [launch(*operands) for operands in operand_sets]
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


def summary(ratios):
    """The count, geometric mean, least and greatest, as cells of a Markdown table."""
    figures = (statistics.geometric_mean(ratios), min(ratios), max(ratios))
    return " | ".join([str(len(ratios))] + [f"{figure:.2f}" for figure in figures])
