import signal
import threading

import numpy as np
import pytest
import torch
from kernels import DEVICE

import kernsel


def scale(x, y, chunk, factor=2):
    for start in range(0, len(x), chunk):
        y[start : start + chunk] = factor * x[start : start + chunk]


def make_args(n):
    return np.arange(n, dtype=np.float32), np.empty(n, dtype=np.float32)


PROBLEMS = [{"n": n} for n in range(1000, 5000, 250)]


def test_tunes_a_function():
    report = kernsel.tune(scale, {"chunk": [4, 16, 8192]}, PROBLEMS, make_args, budget=5)
    assert report.library.pick(n=3333).knobs == {"chunk": 8192}
    assert 0 < report.timings <= 3 * len(PROBLEMS)
    assert report.bans == {}


def test_a_second_run_goes_on_from_the_store():
    store = kernsel.Store()
    for expected in (2 * 8, 0):
        report = kernsel.tune(
            scale, {"chunk": [512, 8192]}, PROBLEMS[:8], make_args, budget=600, store=store
        )
        assert report.timings == expected


def test_problems_that_only_the_store_has_need_no_arguments():
    store = kernsel.Store()
    for problems in (PROBLEMS[:4], PROBLEMS[4:8]):
        report = kernsel.tune(scale, {"chunk": [512, 8192]}, problems, make_args, store=store)
    assert "could not be measured" not in report.text


def test_wrong_and_raising_settings_are_never_picked_and_the_arguments_are_untouched():
    x, y = np.arange(64.0), np.zeros(64)
    knobs = {"chunk": [4, 0, 64], "factor": [3, 2]}
    report = kernsel.tune(
        scale, knobs, [{"n": 64}], lambda n: (x[::-1], y), reference=lambda x, y: scale(x, y, 64)
    )
    assert sorted(report.bans) == ["scale[chunk=4,factor=3]", "scale[chunk=64,factor=3]"]
    assert report.library.pick(n=64).knobs["factor"] == 2
    assert not y.any()


@pytest.mark.parametrize("make", [np.ones, lambda n: torch.ones(n, device=DEVICE)])
def test_what_is_returned_is_checked(make):
    def total(x, skipped):
        return x[skipped:].sum()

    report = kernsel.tune(total, {"skipped": [0, 8]}, [{"n": 16}], lambda n: [make(n)])
    assert report.bans == {"total[skipped=8]": "gave a wrong output"}


def test_constraints_may_name_knobs_and_fields_and_words_are_kinds():
    tried = set()

    def noted(x, y, chunk):
        tried.add((len(x), chunk))
        scale(x, y, chunk)

    problems = [{"n": n, "order": order} for n in (8, 64) for order in ("up", "down")]
    rules = [lambda chunk: chunk != 4, lambda chunk, n: chunk <= n]
    report = kernsel.tune(
        noted, {"chunk": [4, 8, 64]}, problems, lambda n, order: make_args(n), constraints=rules
    )
    assert tried == {(8, 8), (64, 8), (64, 64)}
    assert report.library.pick(n=8, order="down").knobs == {"chunk": 8}


def test_other_threads_run_and_ctrl_c_stops_it_with_no_verdict():
    begun = threading.Event()

    def waiting(x, y, chunk):
        begun.set()
        scale(x, y, chunk)

    def interrupt():
        begun.wait()
        signal.raise_signal(signal.SIGINT)

    # A shell's background job inherits an order to ignore it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    store = kernsel.Store()
    with pytest.raises(KeyboardInterrupt):
        kernsel.tune(
            waiting, {"chunk": range(1, 999)}, PROBLEMS, make_args, budget=600, store=store
        )
    assert all(each.outcome != "failed" for each in store.measurements())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"knobs": {"chunk": []}}, "'chunk' needs a list"),
        ({"knobs": {"chunk": 4}}, "'chunk' needs a list"),
        ({"knobs": {"size": [1, 2]}}, "unexpected keyword argument 'size'"),
        ({"problems": []}, "no problem"),
        ({"problems": [{"n": 1}, {"m": 1}]}, "problem 1 has the fields"),
        ({"constraints": [lambda chunks: True]}, "takes 'chunks'"),
        ({"constraints": [lambda chunk: False]}, "leave no setting"),
        ({"budget": 0}, "budget"),
        ({"make_args": lambda n: ([], [])}, "check_outputs=False"),
    ],
)
def test_bad_input_is_named(changes, words):
    given = {"knobs": {"chunk": [4, 8]}, "problems": [{"n": 8}], "make_args": make_args}
    with pytest.raises(kernsel.Error, match=words):
        kernsel.tune(scale, **{**given, **changes})
