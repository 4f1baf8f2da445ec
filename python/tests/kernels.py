"""Small kernels, and ways to launch them."""

import os
import signal
import time

import torch
import triton
import triton.language as tl

import kernsel

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
RIGHT, SKIPS_THE_END, DOES_NOT_COMPILE, CRASHES, HANGS = range(5)


def blocks(*sizes, **others):
    return [triton.Config({"BLOCK": size, "FAULT": RIGHT}, **others) for size in sizes]


def faulty(fault, size=256):
    return triton.Config({"BLOCK": size, "FAULT": fault})


@triton.jit
def double(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    tl.static_assert(FAULT != 2)
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n - (FAULT == 1)
    tl.store(y + offsets, 2 * tl.load(x + offsets, inside), inside)


@triton.jit
def accumulate(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(y + offsets, tl.load(x + offsets, offsets < n), offsets < n)


def grid(knobs):
    return (triton.cdiv(knobs["n"], knobs["BLOCK"]),)


def ramp(n, dtype=torch.float32):
    return torch.arange(1, n + 1, device=DEVICE).to(dtype)


def check_double(kernel, n, dtype=torch.float32):
    x = ramp(n, dtype)
    y = torch.empty_like(x)
    kernel[grid](x, y, n)
    assert torch.equal(y, 2 * x)


def misbehave(arguments, reset_only=False):
    if arguments["FAULT"] == CRASHES:
        os.kill(os.getpid(), signal.SIGSEGV)
    if arguments["FAULT"] == HANGS:
        time.sleep(600)


def make_unruly(**options):
    configs = [*blocks(128, 64), faulty(SKIPS_THE_END), faulty(CRASHES), faulty(HANGS)]
    return kernsel.autotune(configs, ["n"], pre_hook=misbehave, **options)(double)


unruly = make_unruly()


def run_unruly(n):
    check_double(unruly, n)


@kernsel.autotune([*blocks(128, 64), faulty(CRASHES)], ["n"])
@triton.jit
def straying(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    double(x, y + FAULT * 2**44, n, BLOCK, 0)


def run_straying(n):
    check_double(straying, n)
