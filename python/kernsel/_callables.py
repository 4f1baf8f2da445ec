"""Tuning for any function of NumPy's arrays or PyTorch's tensors."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernsel._bench import AddBuffer, Staged, Tolerance, launch_first
from kernsel._copies import Copier, arrays_in
from kernsel._engine import (
    Constraint,
    Constraints,
    Named,
    Problem,
    Report,
    combinations,
    describe,
    stable_text,
)
from kernsel._errors import Error
from kernsel._places import Device, Place, place_of
from kernsel._store import Store


def tune(
    function: Callable[..., object],
    knobs: Mapping[str, Iterable[object]],
    problems: Iterable[Mapping[str, int | str]],
    make_args: Callable[..., Sequence[object]],
    *,
    budget: float = 10.0,
    timings: int | None = None,
    constraints: Iterable[Constraint] = (),
    store: Store | None = None,
    version: int = 1,
    reference: Callable[..., object] | None = None,
    tolerance: Tolerance | None = None,
    check_outputs: bool = True,
) -> Report:
    """Learns which knobs suit which problem, within `budget` seconds and any number of `timings`.

    It times `function(*make_args(**problem), **knobs)` on copies of the arrays. Those, and what is
    returned, must come out as they do from `reference(*args)`, or else from the first setting.
    Raise `version` when the function changes, and what the store holds becomes a prior.
    """
    listed = [dict(problem) for problem in problems]
    fields = _fields_of(listed)
    rules = Constraints(constraints, knobs, listed[0])
    settings = [setting for setting in combinations(knobs) if rules.allow(setting)]
    if not settings:
        raise Error("the constraints leave no setting")
    encoded = [
        tuple(
            labels.index(str(each[name])) if labels else int(each[name]) for name, labels in fields
        )
        for each in listed
    ]
    cases = {
        values: (each, [i for i, setting in enumerate(settings) if rules.allow_on(each, setting)])
        for values, each in zip(encoded, listed, strict=True)
    }
    place = place_of(arrays_in(list(make_args(**listed[0]))))
    bench = _FunctionBench(
        place.device,
        check_outputs,
        place,
        function,
        make_args,
        settings,
        cases,
        reference,
        tolerance,
    )
    name = stable_text(getattr(function, "func", function))
    engine = describe(name, version, fields, settings).engine()
    wanted = [(values, cases[values][1]) for values in encoded]
    return Report(*engine.plan(bench, (store or Store())._native, wanted, budget, timings))


def _fields_of(problems: list[Named]) -> list[tuple[str, list[str] | None]]:
    if not problems or not problems[0]:
        raise Error("there is no problem to tune")
    fields: list[tuple[str, list[str] | None]] = []
    for i, problem in enumerate(problems):
        if problem.keys() != problems[0].keys():
            raise Error(f"problem {i} has the fields {[*problem]}, and the first {[*problems[0]]}")
    for name in problems[0]:
        values = [problem[name] for problem in problems]
        is_size = all(isinstance(value, numbers.Integral) for value in values)
        fields.append((name, None if is_size else sorted(set(map(str, values)))))
    return fields


@dataclass
class _FunctionBench:
    device: Device
    checks_outputs: bool
    place: Place
    function: Callable[..., object]
    make_args: Callable[..., Sequence[object]]
    settings: list[Named]
    cases: dict[Problem, tuple[Named, list[int]]]
    """Each problem's fields, and the settings that it allows."""
    reference: Callable[..., object] | None
    tolerance: Tolerance | None

    def start(self) -> Place:
        return self.place

    def build(self, position: int) -> None:
        pass

    def stage(self, problem: Problem, add: AddBuffer) -> Staged:
        fields, allowed = self.cases[problem]
        copier = Copier(self.place, add, self.tolerance)
        given = list(self.make_args(**fields))
        args = copier.copy(given, written=given)

        def call(position: int) -> object:
            return self.function(*args, **self.settings[position])

        def call_reference() -> object:
            return self.reference(*args) if self.reference else launch_first(allowed, call)

        if not self.checks_outputs:
            return Staged(call, call_reference)
        # What is returned is compared by way of buffers of the tuner's.
        sample = self._arrays_of(call_reference())
        kept = [copier.copy(array, written=array, blank=array) for array in sample]
        if not any(math.prod(array.shape) for array in arrays_in([args, kept])):
            raise Error("there is no array or number to check: say check_outputs=False")

        def keep(returned: object) -> None:
            for copy, array in zip(kept, self._arrays_of(returned), strict=True):
                if copy.shape != array.shape:
                    raise Error(f"it returned the shape {array.shape} in place of {copy.shape}")
                copy[...] = array

        return Staged(lambda position: keep(call(position)), lambda: keep(call_reference()))

    def _arrays_of(self, returned: object) -> list[Any]:
        if isinstance(returned, numbers.Number) and self.place.ordinal is None:
            import numpy

            return [numpy.asarray(returned)]
        return list(arrays_in(returned))
