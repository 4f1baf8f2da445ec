"""Sets kernsel.autotune beside triton.autotune on a GPU, with the kernel of examples/triton.

Picks are judged by Triton's own timer. Run the parts in their order, on an idle machine:
that timer counts the host's delays against short kernels.
"""

import argparse
import functools
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import triton

import kernsel

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
from linear import CONFIGS, Operands, linear, linear_kernel, make_operands

Shape = tuple[int, int, int]

KEY = ["M", "N", "K"]
PLAIN = linear_kernel.fn

SPACE: dict[str, Any] = {
    "configs": {
        "TILE_M": [64, 16, 32, 128, 256],
        "TILE_N": [64, 16, 32, 128, 256],
        "TILE_K": [64, 16, 32, 128, 256],
        "num_warps": [4, 1, 2, 8, 16],
        "num_stages": [3, 2, 4, 5, 6],
    },
    "constraints": [
        lambda TILE_M, TILE_N, num_warps: 64 <= TILE_M * TILE_N / num_warps <= 4096,
        lambda TILE_M, TILE_N, TILE_K, num_stages: (TILE_M + TILE_N) * TILE_K * num_stages < 115e3,
    ],
    "key": KEY,
}
searched = kernsel.autotune(**SPACE)(PLAIN)


def draw_shapes(count: int, seed: int) -> list[Shape]:
    """Any number of tokens up to 8,192, on layers of the usual widths."""
    draws = random.Random(seed)
    widths = [512, 768, 1024, 1536, 2048, 3072, 4096, 5120, 6144, 8192]
    shapes: dict[Shape, None] = {}
    while len(shapes) < count:
        shapes[round(2 ** draws.uniform(1, 13)), draws.choice(widths), draws.choice(widths)] = None
    return list(shapes)


class Fixed:
    """A kernel with one config."""

    def __init__(self, config: triton.Config) -> None:
        self.setting = config.all_kwargs()

    def __getitem__(self, grid: object) -> Callable[..., object]:
        return functools.partial(PLAIN[grid], **self.setting)


def judge(operands: Operands, config: triton.Config, milliseconds: float) -> float:
    launch = functools.partial(linear, *operands, Fixed(config))
    return float(
        triton.testing.do_bench(launch, milliseconds / 4, milliseconds, return_mode="median")
    )


def fits(config: triton.Config, sizes: list[int]) -> bool:
    """Compiles it for so many rows."""
    try:
        for m in sizes:
            PLAIN.warmup(*[torch.float16] * 4, m, 512, 512, grid=(1,), **config.all_kwargs())[
                1, 1, 1
            ]
    except triton.errors.TritonError:
        return False
    return True


def serve(kernel: Any, shapes: list[Shape]) -> tuple[list[float], list[triton.Config]]:
    """The seconds that each first call took, its kernel included, and its config."""
    stalls, picks = [], []
    for shape in shapes:
        operands = make_operands(*shape)
        torch.cuda.synchronize()
        start = time.perf_counter()
        linear(*operands, kernel)
        torch.cuda.synchronize()
        stalls.append(time.perf_counter() - start)
        picks.append(kernel.best_config)
    return stalls, picks


def summary(ratios: list[float]) -> str:
    return f"geometric mean {statistics.geometric_mean(ratios):.3f}, worst {min(ratios):.3f}"


def new_shapes(options: argparse.Namespace) -> None:
    shapes = draw_shapes(200, options.seed)
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(functools.partial(fits, sizes=[16, 17]), CONFIGS))
    stalls, picks = serve(linear_kernel, shapes)
    print(
        f"kernsel: {sum(stalls):.2f} s for 200 shapes, median {1e3 * statistics.median(stalls):.2f}"
        f" ms, longest {max(stalls):.2f} s, {linear_kernel.timings} timings"
    )
    sample = slice(options.every // 2, None, options.every)
    their_stalls, their_picks = serve(triton.autotune(CONFIGS, KEY)(PLAIN), shapes[sample])
    each = statistics.mean(their_stalls)
    print(
        f"Triton: {each:.2f} s for each of {len(their_stalls)} shapes,"
        f" {each / statistics.mean(stalls):.0f} times kernsel's mean"
    )
    ratios = []
    for shape, ours, theirs in zip(shapes[sample], picks[sample], their_picks, strict=True):
        operands = make_operands(*shape)
        ratios.append(judge(operands, theirs, 20) / judge(operands, ours, 20))
    print(f"Speed of kernsel's picks over Triton's: {summary(ratios)}")

    table = []
    for shape in shapes:
        operands = make_operands(*shape)
        table.append([min(judge(operands, config, 1) for _ in range(2)) for config in CONFIGS])
    ratios = [min(row) / row[CONFIGS.index(pick)] for row, pick in zip(table, picks, strict=True)]
    print(f"The same over the best of all 16, on all 200 shapes: {summary(ratios)}")
    time_picks(shapes, table)
    (options.folder / "table.json").write_text(json.dumps([shapes, table, stalls, ratios]))
    subprocess.run(
        [sys.executable, __file__, options.folder, "again", f"--seed={options.seed}"], check=True
    )


def time_picks(shapes: list[Shape], table: list[list[float]]) -> None:
    rows = [
        (*shape, *config.all_kwargs().values(), time_ms)
        for shape, times in zip(shapes, table, strict=True)
        for config, time_ms in zip(CONFIGS, times, strict=True)
    ]
    names = ["m", "n", "k", *(f"knob_{name}" for name in CONFIGS[0].all_kwargs()), "time_ms"]
    pick = kernsel.learn(dict(zip(names, zip(*rows, strict=True), strict=True))).library.pick
    unseen = draw_shapes(5000, 99)
    for kind in ("new", "repeated"):
        start = time.perf_counter()
        for m, n, k in unseen:
            pick(m=m, n=n, k=k)
        each = (time.perf_counter() - start) / len(unseen)
        print(f"A pick from Python, for a {kind} shape: {1e6 * each:.2f} us")


def again(options: argparse.Namespace) -> None:
    stalls, _ = serve(linear_kernel, draw_shapes(200, options.seed))
    print(f"A second process: {linear_kernel.timings} timings, {sum(stalls):.2f} s")


def warm_call(options: argparse.Namespace) -> None:
    m, n, k = 16, 512, 512
    arguments = (*make_operands(m, n, k), make_operands(m, n, n)[0], m, n, k)
    theirs = triton.autotune(CONFIGS, KEY, do_bench=lambda call, quantiles: [1])(PLAIN)
    ours = kernsel.autotune(CONFIGS, KEY, budget=0)(PLAIN)
    for kernel in (ours, theirs):
        kernel[1, 1](*arguments)
    scope = {"arguments": arguments, "plain": PLAIN, "ours": ours, "theirs": theirs}
    knobs = ", ".join(f"{name}={value}" for name, value in ours.best_config.all_kwargs().items())
    calls = {
        "plain": f"plain[1, 1](*arguments, {knobs})",
        "kernsel": "ours[1, 1](*arguments)",
        "Triton": "theirs[1, 1](*arguments)",
    }
    rounds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(40):
        for name, call in calls.items():
            rounds[name].append(timeit.timeit(call, globals=scope, number=200) / 200)
            torch.cuda.synchronize()
    medians = (f"{name} {1e6 * statistics.median(times):.2f} us" for name, times in rounds.items())
    print("A warm call:", ", ".join(medians))


def run_searched(m: int, n: int, k: int) -> None:
    linear(*make_operands(m, n, k), searched)


def tune_space(options: argparse.Namespace) -> None:
    shapes = draw_shapes(300, options.seed + 1)
    start = time.perf_counter()
    report = searched.tune(run_searched, shapes, budget=60, output=options.folder / "library")
    print(f"{len(searched.configs)} settings, {time.perf_counter() - start:.1f} s\n{report}")


def compile_space(options: argparse.Namespace) -> None:
    """For the judge, into Triton's cache. Call it only after tune_space."""
    with multiprocessing.get_context("spawn").Pool(max((os.cpu_count() or 1) - 2, 1)) as pool:
        pool.map(functools.partial(fits, sizes=[16]), searched.configs, 4)


def judge_space(options: argparse.Namespace) -> None:
    # Whole tiles of 16 rows share one compiled variant, which halves the judge's compiling.
    unseen = [(-(-m // 16) * 16, n, k) for m, n, k in draw_shapes(20, options.seed + 2)]
    unseen = [shape for shape in unseen if shape not in draw_shapes(300, options.seed + 1)]
    shipped = kernsel.autotune(**SPACE, library=options.folder / "library", frozen=True)(PLAIN)
    _, picks = serve(shipped, unseen)
    fitting = [config for config in searched.configs if fits(config, [16])]
    ratios = []
    for shape, pick in zip(unseen, picks, strict=True):
        operands = make_operands(*shape)
        finalists = sorted(screen(operands, fitting), key=lambda pair: pair[0])[:16]
        best = min(judge(operands, config, 4) for _, config in finalists)
        ratios.append(min(1, best / judge(operands, pick, 4)))
        print(f"  {shape}: {ratios[-1]:.3f}")
    print(f"Against the best of {len(fitting)}, on {len(unseen)} unseen shapes: {summary(ratios)}")


def screen(
    operands: Operands, configs: list[triton.Config]
) -> Iterable[tuple[float, triton.Config]]:
    """One cold launch of each. Clearing the cache takes long enough to hide the host's delays."""
    filler = torch.empty(256 << 20, dtype=torch.uint8, device="cuda")
    events = [[torch.cuda.Event(enable_timing=True) for _ in "ab"] for _ in configs]
    for config, (start, stop) in zip(configs, events, strict=True):
        filler.zero_()
        start.record()
        linear(*operands, Fixed(config))
        stop.record()
    torch.cuda.synchronize()
    return zip((start.elapsed_time(stop) for start, stop in events), configs, strict=True)


def main() -> None:
    parts = (new_shapes, again, warm_call, tune_space, compile_space, judge_space)
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="for kernsel's and Triton's caches; at first empty"
    )
    parser.add_argument("parts", nargs="+", choices=by_name)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="give Triton every so many shapes")
    options = parser.parse_args()
    os.environ["KERNSEL_CACHE_DIR"] = os.environ["TRITON_CACHE_DIR"] = str(options.folder)
    print(torch.cuda.get_device_name(), "with", os.cpu_count(), "cores")
    for name in options.parts:
        by_name[name](options)


if __name__ == "__main__":
    main()
