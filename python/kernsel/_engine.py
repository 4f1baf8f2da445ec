"""Settings of Python values, described as the core's engines."""

import inspect
import itertools
import math
import numbers
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kernsel import _native
from kernsel._errors import Error

Named = dict[str, Any]
Constraint = Callable[..., object]
Problem = tuple[int, ...]
KnobValue = int | float | str

MAX_COMBINATIONS = 1_000_000


@dataclass(frozen=True)
class Report:
    """What came of tuning. Printed, it is a few lines that end with a verdict."""

    library: _native.Library
    text: str
    timings: int
    builds: int
    estimate: float | None
    """The expected geometric mean of best time over chosen time, on new problems."""
    bans: dict[str, str]
    """The solutions that were wrong, crashed or hung, and which it was."""

    def __str__(self) -> str:
        return self.text


class Description(NamedTuple):
    """An engine as plain data, which can be sent to another process."""

    name: str
    version: int
    fields: list[tuple[str, list[str] | None]]
    """Each field's name and, if it is a kind, its labels."""
    knobs: list[str]
    settings: list[tuple[KnobValue, ...]]

    def engine(self) -> _native.Engine:
        return _native.Engine(*self)


def describe(
    name: str, version: int, fields: list[tuple[str, list[str] | None]], settings: Sequence[Named]
) -> Description:
    knobs = list(dict.fromkeys(knob for setting in settings for knob in setting))
    columns = [_knob_values([setting.get(knob) for setting in settings]) for knob in knobs]
    rows = [tuple(column[i] for column in columns) for i in range(len(settings))]
    if len(set(rows)) < len(rows):
        # Settings may differ in what has no value, such as a hook.
        seen: Counter[tuple[KnobValue, ...]] = Counter()
        for i, row in enumerate(rows):
            rows[i] = (*row, seen[row])
            seen[row] += 1
        knobs.append("kernsel.repeat")
    return Description(re.sub(r"\W", "", name), version, fields, knobs, rows)


def _knob_values(values: Sequence[object]) -> Sequence[KnobValue]:
    """A knob has one type. Numbers stay numbers, since models learn more from those."""
    integers = [int(value) for value in values if isinstance(value, numbers.Integral)]
    if len(integers) == len(values):
        return integers
    floats = [float(value) for value in values if isinstance(value, numbers.Real)]
    return floats if len(floats) == len(values) else [stable_text(value) for value in values]


def stable_text(value: object) -> str:
    """Text that is the same in every process, so it holds no address."""
    return re.sub(r" at 0x[0-9a-f]+", "", str(getattr(value, "__name__", value)))


def digest(*parts: object) -> int:
    """From 1 to 2**31, which suits a version or a kind."""
    return zlib.crc32(repr(parts).encode()) % 2**31 + 1


class Constraints:
    """Functions that take knobs, and perhaps a problem's values, by their names."""

    def __init__(
        self, functions: Iterable[Constraint], knobs: Iterable[str], others: Iterable[str]
    ):
        knobs = list(knobs)
        known = [*knobs, *others]
        self._on_knobs: list[tuple[Constraint, list[str]]] = []
        self._on_problems: list[tuple[Constraint, list[str]]] = []
        for function in functions:
            names = list(inspect.signature(function).parameters)
            for name in names:
                if name not in known:
                    raise Error(f"a constraint takes '{name}', which is not in {', '.join(known)}")
            is_fixed = set(names) <= set(knobs)
            (self._on_knobs if is_fixed else self._on_problems).append((function, names))

    @property
    def depend_on_problems(self) -> bool:
        return bool(self._on_problems)

    def allow(self, setting: Named) -> bool:
        return self._hold(self._on_knobs, setting)

    def allow_on(self, problem: Named, setting: Named) -> bool:
        return self._hold(self._on_problems, {**problem, **setting})

    @staticmethod
    def _hold(constraints: list[tuple[Constraint, list[str]]], values: Named) -> bool:
        return all(holds(**{name: values[name] for name in names}) for holds, names in constraints)


def combinations(knobs: Mapping[str, Iterable[object]]) -> Iterable[Named]:
    lists = {}
    for name, values in knobs.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str)
        lists[name] = list(values) if is_list else []
        if not lists[name]:
            raise Error(f"the knob '{name}' needs a list of values, and has {values!r}")
    count = math.prod(map(len, lists.values()))
    if count > MAX_COMBINATIONS:
        raise Error(f"the knobs have {count} combinations, and may have {MAX_COMBINATIONS}")
    return (dict(zip(lists, row, strict=True)) for row in itertools.product(*lists.values()))
