"""What users of triton.autotune rely on. Where a test takes `autotune`, Triton passes it too."""

import functools

import pytest
import torch
import triton
import triton.language as tl
from kernels import DEVICE, RIGHT, accumulate, blocks, check_double, double, grid, ramp

import kernsel


def run_once(call, quantiles):
    call()
    return [1.0] * len(quantiles)


@pytest.fixture(params=["kernsel", "triton"])
def autotune(request):
    module = {"kernsel": kernsel, "triton": triton}[request.param]
    return functools.partial(module.autotune, do_bench=run_once)


def test_each_key_and_type_has_its_config(autotune):
    configs = blocks(32, 128)
    kernel = autotune(configs=configs, key=["n", "unknown"])(double)
    for n, dtype in [(100, torch.float32), (100, torch.int32), (7, torch.float32)] * 2:
        check_double(kernel, n, dtype)
        assert any(kernel.best_config is config for config in configs)
    assert list(kernel.cache) == [
        (100, "torch.float32", "torch.float32"),
        (100, "torch.int32", "torch.int32"),
        (7, "torch.float32", "torch.float32"),
    ]
    assert set(kernel.configs_timings) == set(configs)
    assert isinstance(kernel, triton.runtime.Autotuner)


def test_launches_by_keyword_and_through_run(autotune):
    kernel = autotune(blocks(32, 128), ["n"])(double)
    x, outputs = ramp(50), [torch.zeros(50, device=DEVICE) for _ in range(3)]
    kernel[grid](x, outputs[0], 50)
    kernel[grid](x, y=outputs[1], n=50)
    kernel.run(x=x, y=outputs[2], n=50, grid=grid, warmup=False)
    assert all(torch.equal(y, 2 * x) for y in outputs)
    assert len(kernel.cache) == 1


def test_restore_value_leaves_one_launchs_change(autotune):
    kernel = autotune(blocks(32, 128), ["n"], restore_value=["y"])(accumulate)
    y = torch.ones(70, device=DEVICE)
    for launches in (1, 2):
        kernel[grid](ramp(70), y, 70)
        assert torch.equal(y, 1 + launches * ramp(70))


def test_reset_to_zero_acts_before_a_keys_first_launch_only(autotune):
    kernel = autotune(blocks(32, 128), ["n"], reset_to_zero=["y"])(accumulate)
    y = torch.ones(70, device=DEVICE)
    for launches in (1, 2):
        kernel[grid](ramp(70), y, 70)
        assert torch.equal(y, launches * ramp(70))


def test_hooks_come_in_pairs_and_then_a_reset(autotune):
    calls = []

    def before(arguments, reset_only=False):
        assert {"x", "y", "n", "BLOCK", "num_warps"} <= arguments.keys()
        calls.append("reset" if reset_only else "before")

    def after(arguments, exception):
        calls.append(exception or "after")

    kernel = autotune(blocks(32, 128), ["n"], pre_hook=before, post_hook=after)(double)
    check_double(kernel, 40)
    check_double(kernel, 40)
    assert len(calls) >= 5
    assert calls == ["before", "after"] * (len(calls) // 2) + ["reset"]


def test_a_configs_hook_runs_before_every_launch(autotune):
    configs = blocks(32, 128, pre_hook=lambda arguments: arguments["y"].fill_(5))
    kernel = autotune(configs, ["n"])(accumulate)
    y = torch.ones(70, device=DEVICE)
    for _ in range(2):
        kernel[grid](ramp(70), y, 70)
        assert torch.equal(y, 5 + ramp(70))


def test_pruning_decides_for_each_key(autotune):
    def prune(configs, named, **kwargs):
        return [config for config in configs if config.kwargs["BLOCK"] >= named["n"]]

    def predict(BLOCK, **others):
        return BLOCK

    rules = {"early_config_prune": prune, "perf_model": predict, "top_k": 1}
    kernel = autotune(blocks(256, 16, 64), ["n"], prune_configs_by=rules)(double)
    for n, block in [(10, 16), (17, 64), (200, 256)]:
        check_double(kernel, n)
        assert kernel.best_config.kwargs["BLOCK"] == block
    with pytest.raises(triton.runtime.errors.AutotunerError):
        check_double(kernel, 300)


@pytest.mark.parametrize("is_inside", [True, False])
def test_heuristics_go_on_either_side(autotune, is_inside):
    heuristics = triton.heuristics({"FAULT": lambda arguments: RIGHT * arguments["n"]})
    tuned = autotune([triton.Config({"BLOCK": size}) for size in (32, 128)], ["n"])
    kernel = tuned(heuristics(double)) if is_inside else heuristics(tuned(double))
    check_double(kernel, 90)


def test_warmup_compiles_each_config_and_launches_none(autotune):
    kernel = autotune(blocks(32, 64, 128), ["n"])(double)
    y = torch.zeros(8, device=DEVICE)
    assert len(kernel.warmup(ramp(8), y, 8, grid=grid)) == 3
    assert not y.any()


def test_one_config_is_never_timed_and_configs_may_be_replaced(autotune):
    kernel = autotune(blocks(32, 64), ["n"])(double)
    kernel.configs = blocks(16)
    check_double(kernel, 40)
    assert kernel.best_config is kernel.configs[0]
    assert not kernel.cache


def test_a_knob_may_not_be_passed(autotune):
    with pytest.raises(ValueError, match="Conflicting meta-parameters: BLOCK"):
        autotune(blocks(32, 64), ["n"])(double)[grid](ramp(8), ramp(8), 8, BLOCK=8)


@triton.jit
def fill(
    pair, n, TYPE: tl.constexpr, NEGATE: tl.constexpr, BLOCK: tl.constexpr, FAULT: tl.constexpr
):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(pair[0] + offsets, offsets < n).to(TYPE)
    tl.store(pair[1] + offsets, -values if NEGATE else values, offsets < n)


def test_tuples_and_keys_that_are_no_sizes(autotune):
    kernel = autotune(blocks(32, 64), ["TYPE", "NEGATE"])(fill)
    for negate in (False, True):
        y = torch.zeros(40, device=DEVICE)
        kernel[grid]((ramp(40) + 0.5, y), 40, tl.int32, negate)
        assert torch.equal(y, -ramp(40) if negate else ramp(40))
    assert len(kernel.cache) == 2


@triton.jit
def add_one(tiles, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    corner = [tl.program_id(0) * BLOCK, 0]
    tiles.store(corner, tiles.load(corner) + 1)


def test_a_descriptor_gets_its_shape_from_a_configs_hook():
    from triton.tools.tensor_descriptor import TensorDescriptor

    def set_shape(arguments):
        arguments["tiles"].block_shape = [arguments["BLOCK"], 32]

    kernel = kernsel.autotune(blocks(16, 32, pre_hook=set_shape), ["n"])(add_one)
    values = torch.zeros(64, 32, device=DEVICE)
    kernel[grid](TensorDescriptor.from_tensor(values, [1, 1]), 64)
    assert kernel.timings == 2
    assert torch.all(values == 1)


def test_pruning_that_makes_up_configs_is_left_to_triton():
    rules = {"early_config_prune": lambda *_, **__: blocks(16)}
    kernel = kernsel.autotune(blocks(32, 64), ["n"], rules, do_bench=run_once)(double)
    with pytest.warns(kernsel.TuningWarning, match="left to Triton"):
        check_double(kernel, 40)
    assert kernel.best_config.kwargs["BLOCK"] == 16


compiled_kernel = kernsel.autotune(blocks(32, 64), ["n"])(double)


@pytest.mark.skipif(DEVICE == "cpu", reason="Inductor takes Triton's kernels only on a GPU")
def test_torch_compile_takes_the_configs_and_tunes_them_itself():
    @torch.compile(fullgraph=True)
    def doubled(x):
        y = torch.empty_like(x)
        n = x.numel()
        compiled_kernel[lambda knobs: (triton.cdiv(n, knobs["BLOCK"]),)](x, y, n)
        return y

    assert torch.equal(doubled(ramp(100)), 2 * ramp(100))
    assert compiled_kernel.timings == 0


@pytest.mark.skipif(DEVICE == "cpu", reason="importing Inductor is slow")
def test_in_a_custom_op_kernsel_still_chooses():
    kernel = kernsel.autotune(blocks(32, 64), ["n"])(double)

    @torch.library.custom_op("kernsel_tests::double", mutates_args=["y"])
    def double_into(x: torch.Tensor, y: torch.Tensor) -> None:
        kernel[grid](x, y, x.numel())

    y = torch.zeros(100, device=DEVICE)
    torch.compile(lambda x, y: double_into(x, y), fullgraph=True)(ramp(100), y)
    assert torch.equal(y, 2 * ramp(100))
    assert kernel.timings == 2
