"""What kernsel.autotune does beyond Triton's."""

import importlib.util
import inspect
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernels
import pytest
import torch
import triton
import triton.language as tl
from kernels import (
    DEVICE,
    DOES_NOT_COMPILE,
    RIGHT,
    SKIPS_THE_END,
    accumulate,
    blocks,
    check_double,
    double,
    faulty,
    grid,
    ramp,
)

import kernsel

needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="the interpreter has no such thing")


def stored(cache):
    (path,) = cache.glob("*/results.db")
    return kernsel.Store(path, read_only=True).measurements()


def wait_for_learning():
    for thread in threading.enumerate():
        if thread.name == "kernsel-learner":
            thread.join()


@triton.jit
def bump(pointers, inside):
    tl.store(pointers, tl.load(pointers, inside) + 1, inside)


@triton.jit
def bump_by_helper(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    bump(y + offsets, offsets < n)


@triton.jit
def bump_by_alias(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first, second = x + offsets, x + offsets
    for _ in range(2):
        second = first
        first = y + offsets
    tl.store(mask=offsets < n, value=tl.load(second, offsets < n) + 1, pointer=second)


@triton.jit
def bump_by_block(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    block = tl.make_block_ptr(y, (n,), (1,), (0,), (BLOCK,), (0,))
    block = block.advance((tl.program_id(0) * BLOCK,))
    tl.store(block, tl.load(block, boundary_check=(0,)) + 1, boundary_check=(0,))


@pytest.mark.parametrize("function", [accumulate, bump_by_helper, bump_by_alias, bump_by_block])
def test_the_callers_tensors_change_once_with_nothing_declared(function):
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(function)
    whole = torch.zeros(100, device=DEVICE)
    kernel[grid](torch.ones(70, device=DEVICE), whole[3:73], 70)
    assert kernel.timings == 2
    assert whole.tolist() == [0] * 3 + [1] * 70 + [0] * 27


def test_an_input_that_is_also_the_output_changes_once():
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
    x = ramp(70)
    kernel[grid](x, x.view(7, 10), 70)
    assert torch.equal(x, 2 * ramp(70))


@pytest.mark.parametrize("place", [0, 2])
def test_a_wrong_config_is_outvoted_remembered_and_skipped(cache, place):
    configs = blocks(16, 32)
    configs.insert(place, faulty(SKIPS_THE_END))
    kernel = kernsel.autotune(configs, ["n"])(double)
    x = ramp(200)
    with pytest.warns(kernsel.TuningWarning, match="FAULT=1.*element 199 is"):
        kernel[grid](x, 2 * x, 200)  # The right answer, already there, must hide nothing.
    assert kernel.best_config.kwargs["FAULT"] == RIGHT

    later = kernsel.autotune(configs, ["n"])(double)
    check_double(later, 100)
    assert later.timings == 2
    assert [each.problem["n"] for each in stored(cache) if each.outcome == "failed"] == [200]


def test_a_reference_overrules_the_majority():
    def reference(arguments):
        arguments["y"].copy_(2 * arguments["x"])

    configs = [faulty(SKIPS_THE_END), faulty(SKIPS_THE_END, 128), *blocks(16)]
    kernel = kernsel.autotune(configs, ["n"], reference=reference)(double)
    with pytest.warns(kernsel.TuningWarning, match="2 of the configs"):
        check_double(kernel, 200)


@pytest.mark.parametrize("option", [{"check_outputs": False}, {"tolerance": (0, 1000)}])
def test_differences_can_be_allowed(option, cache):
    kernel = kernsel.autotune([*blocks(32), faulty(SKIPS_THE_END)], ["n"], **option)(double)
    kernel[grid](ramp(40), ramp(40), 40)
    assert [each.time_us > 0 for each in stored(cache)] == [True, True]


def test_a_config_that_does_not_compile_is_skipped(cache):
    kernel = kernsel.autotune([faulty(DOES_NOT_COMPILE), *blocks(16, 32)], ["n"])(double)
    check_double(kernel, 40)
    assert ["FAULT=2" in each.solution for each in stored(cache) if each.message] == [True]


@pytest.mark.filterwarnings("ignore::kernsel.TuningWarning")
def test_if_none_compiles_the_error_is_tritons():
    kernel = kernsel.autotune([faulty(DOES_NOT_COMPILE, size) for size in (16, 32)], ["n"])(double)
    with pytest.raises(triton.errors.TritonError):
        check_double(kernel, 40)


@needs_gpu
def test_a_config_that_does_not_fit_is_not_compiled_again(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "examples/triton")
    from linear import CONFIGS, linear, linear_kernel, make_operands

    huge = triton.Config({"TILE_M": 64, "TILE_N": 64, "TILE_K": 256}, num_stages=8)
    compiled = []
    for rows in (64, 128):
        plain = triton.jit(linear_kernel.base_fn)
        plain.add_pre_run_hook(lambda *_, TILE_K, **__: compiled.append(TILE_K))
        kernel = kernsel.autotune([huge, *CONFIGS[:2]], ["M"])(plain)
        linear(*make_operands(rows, 1024, 1024), kernel)
        assert kernel.best_config is not huge
    assert compiled.count(256) == 1


@needs_gpu
def test_nothing_is_timed_during_capture():
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
    check_double(kernel, 64)
    x, y = ramp(255), torch.zeros(255, device=DEVICE)  # This size is compiled apart.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel[grid](x, y, 255)
    assert kernel.timings == 2
    graph.replay()
    assert torch.equal(y, 2 * x)
    check_double(kernel, 255)
    assert kernel.timings == 4


def test_it_learns_and_a_second_process_times_nothing(python):
    # One config is far ahead everywhere, so there is little to learn.
    step = 1 if DEVICE == "cpu" else 2**15
    sizes = [step * n for n in random.Random(0).sample(range(129, 256), 40)]
    kernel = kernsel.autotune(blocks(32, 1024), ["n"])(double)
    for n in sizes:
        check_double(kernel, n)
        wait_for_learning()
    assert 2 * 16 <= kernel.timings < 2 * 32

    code = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
from kernels import *
kernel = kernsel.autotune(blocks(32, 1024), ["n"])(double)
for n in {sizes}: check_double(kernel, n)
print(kernel.timings)"""
    assert python("-c", code) == "0\n"

    before = kernel.timings
    check_double(kernel, sizes[0], torch.float64)
    assert kernel.timings == before + 2


def test_many_processes_and_threads_share_results(cache):
    code = """
from kernels import *
kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
for n in range(20, 32): check_double(kernel, n)"""
    command = [sys.executable, "-W", "error::UserWarning", "-c", code]
    others = [subprocess.Popen(command, cwd=Path(__file__).parent) for _ in range(2)]
    assert [process.wait() for process in others] == [0, 0]
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
    # The interpreter is for one thread.
    with ThreadPoolExecutor(1 if DEVICE == "cpu" else 4) as pool:
        list(pool.map(lambda n: check_double(kernel, n), range(20, 32)))
    assert kernel.timings == 0


def define(folder, name, text):
    (folder / f"{name}.py").write_text(f"import triton\nimport triton.language as tl\n{text}")
    spec = importlib.util.spec_from_file_location(name, folder / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.double


def test_an_edit_is_timed_again_from_the_old_winner_and_a_move_is_not(tmp_path):
    launched = []
    configs = blocks(16, 32, 256)

    def tuned(name, text):
        def note(arguments, reset_only=False):
            launched.append(arguments["BLOCK"])

        launched.clear()
        kernel = kernsel.autotune(configs, ["n"], pre_hook=note)(define(tmp_path, name, text))
        check_double(kernel, 200 if DEVICE == "cpu" else 2**22)
        return kernel

    text = inspect.getsource(double.fn)
    winner = tuned("first", text).best_config
    assert winner is configs[-1]
    assert tuned("moved", "\n\n" + text).timings == 0
    assert tuned("edited", text.replace("2 * tl", "2.0 * tl")).timings == 3
    assert launched[0] == winner.kwargs["BLOCK"]


def test_an_edit_of_a_helper_counts(tmp_path):
    text = inspect.getsource(double.fn).replace("2 * tl.load(x + offsets, inside)", "VALUE")
    text = text.replace("VALUE", "twice(tl.load(x + offsets, inside))")
    for name, body in [("product", "2 * x"), ("sum", "x + x")]:
        helper = f"@triton.jit\ndef twice(x):\n    return {body}\n"
        kernel = kernsel.autotune(blocks(32, 64), ["n"])(define(tmp_path, name, helper + text))
        check_double(kernel, 40)
        assert kernel.timings == 2


def test_a_call_does_not_wait_past_its_budget_for_a_compiler():
    may_compile = threading.Event()
    slow = triton.Config({"BLOCK": 128, "FAULT": RIGHT}, pre_hook=lambda _: may_compile.wait())
    kernel = kernsel.autotune([*blocks(32), slow], ["n"], budget=0.2)(double)
    try:
        check_double(kernel, 40)
        assert kernel.timings == 0
    finally:
        may_compile.set()
    for _ in range(200):
        check_double(kernel, 40)
    assert kernel.timings > 0


def test_lists_of_values_are_searched_and_not_swept():
    seen = set()
    kernel = kernsel.autotune(
        {"BLOCK": [64, 32, 128, 256], "FAULT": [RIGHT], "num_stages": range(1, 600)},
        key=["n"],
        budget=600,
        constraints=[lambda BLOCK: BLOCK != 32, lambda BLOCK, n: n > BLOCK // 4],
        pre_hook=lambda arguments, reset_only=False: seen.add(arguments["BLOCK"]),
    )(double)
    assert len(kernel.configs) == 3 * 599
    check_double(kernel, 60)
    assert 8 <= kernel.timings <= 48
    assert seen == {64, 128}


@pytest.mark.parametrize("how", ["frozen", "variable", "budget", "confidence"])
def test_timing_can_be_turned_off(how, cache, monkeypatch):
    options = {"frozen": {"frozen": True}, "budget": {"budget": 0}}.get(how, {})
    if how == "variable":
        monkeypatch.setenv("KERNSEL_FROZEN", "1")
    if how == "confidence":
        options["tune_below_confidence"] = 0
    kernel = kernsel.autotune(blocks(32, 128), ["n"], **options)(double)
    check_double(kernel, 40)
    assert kernel.timings == 0
    assert cache.exists() == (how in ("budget", "confidence"))


def test_a_cache_that_cannot_be_written_or_read_costs_only_timing(cache):
    cache.write_text("a file in the way")
    with pytest.warns(kernsel.TuningWarning, match="will not be kept"):
        check_double(kernsel.autotune(blocks(32, 128), ["n"])(double), 40)
    cache.unlink()
    check_double(kernsel.autotune(blocks(32, 128), ["n"])(double), 40)
    (journal,) = cache.glob("*/*.journal")
    journal.write_bytes(b'\xff[\n7\n["learned", 99]\n["raced", {}]\n["unbuildable"]\n')
    check_double(kernsel.autotune(blocks(32, 128), ["n"])(double), 40)


def test_workers_survive_and_the_library_ships(tmp_path, monkeypatch):
    path = tmp_path / "double.kernsel"
    sizes = [40, 90, 200, 200, 333]
    with pytest.warns(kernsel.TuningWarning, match="most configs"):
        report = kernels.unruly.tune(
            kernels.run_unruly, sizes, output=path, budget=600, hang_time=5
        )
    assert sorted(report.bans.values()) == ["crashed", "gave a wrong output", "hung"]

    picks = []
    for machine in ("one", "another"):
        monkeypatch.setenv("KERNSEL_CACHE_DIR", str(tmp_path / machine))
        shipped = kernels.make_unruly(library=path, frozen=True)
        for n in (40, 41, 1000):
            check_double(shipped, n)
        assert shipped.timings == 0
        assert not (tmp_path / machine).exists()
        picks.append(shipped.cache)
    assert picks[0] == picks[1]
    assert {config.kwargs["FAULT"] for config in picks[0].values()} == {RIGHT}


@needs_gpu
def test_a_worker_survives_a_fault_of_the_gpu(tmp_path):
    report = kernels.straying.tune(kernels.run_straying, [40, 90, 200], output=tmp_path / "library")
    assert list(report.bans.values()) == ["crashed"]
    check_double(kernels.straying, 90)


def test_a_library_of_another_kernel_is_refused(tmp_path):
    path = tmp_path / "double.kernsel"
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
    kernel.tune(lambda n: check_double(kernel, n), [40, 90], output=path, isolated=False)
    check_double(kernel, 90)
    assert kernel.timings == 0

    with pytest.raises(kernsel.Error, match="stale"):
        check_double(kernsel.autotune(blocks(32, 64), ["n"], library=path, frozen=True)(double), 9)
    with pytest.warns(kernsel.TuningWarning, match="stale"):
        check_double(kernsel.autotune(blocks(32, 64), ["n"], library=path)(double), 9)


def test_a_bad_workload_is_named():
    kernel = kernsel.autotune(blocks(32, 128), ["n"])(double)
    with pytest.raises(kernsel.Error, match="did not launch double for the shape"):
        kernel.tune(print, [40])
    with pytest.raises(kernsel.Error, match="isolated=False"):
        kernel.tune(lambda n: check_double(kernel, n), [40])
    with pytest.raises(kernsel.Error, match="no shape"):
        kernel.tune(print, [])


def test_the_example_runs(root, python):
    assert "16 timings" in python(root / "examples/triton/linear.py")
