#pragma once

#include <string_view>

#include <kernsel/core/version.hpp>

// The parts of a generated Python module that are the same for every library.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

inline constexpr std::string_view python_start = R"py(
"""Ranks kernels for a problem: see rank, pick, KNOBS, FIELDS and DEVICES."""

from __future__ import annotations

import functools
import math
import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
)py";

inline constexpr std::string_view python_search = R"py(
_Problem = tuple[int, ...]


def _integers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")[:-1]]


def _doubles(text: str) -> list[float]:
    return [float(word) for word in text.split(",")[:-1]]


def _value_of(field: str, value: int | str) -> int:
    labels = FIELDS[field]
    if isinstance(value, str):
        if value in labels:
            return labels.index(value)
        for number, label in enumerate(labels):
            if label.lower() == value.lower():
                return number
        raise ValueError(f"{field} is {value!r}, and must be an integer or one of {labels}")
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{field} is {value!r}, and must be an integer") from None
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{field} is {number}, which does not fit in 64 bits")
    return number


class _Search:
    def __init__(self, problem: _Problem) -> None:
        self.problem = problem
        self.ruled_out: set[int] = set()
        self.offers: list[int] = []


class Device:
    """Ranks for one device, and remembers the latest rankings."""

    def __init__(self, steps: Callable[[_Search, _Problem], None]) -> None:
        @functools.lru_cache(maxsize=4096)
        def ranking(problem: _Problem) -> list[str]:
            search = _Search(problem)
            steps(search, problem)
            offers = dict.fromkeys(search.offers)
            return [_SOLUTIONS[each][0] for each in offers if each not in search.ruled_out]

        self._ranking = ranking

    def _ranking_for(self, fields: dict[str, int | str]) -> list[str]:
        if fields.keys() != FIELDS.keys():
            raise TypeError(f"a problem has the fields {list(FIELDS)}, not {list(fields)}")
        return self._ranking(tuple([_value_of(field, fields[field]) for field in FIELDS]))

    def rank(self, /, **fields: int | str) -> list[str]:
        """The names of the solutions for a problem, best first."""
        return list(self._ranking_for(fields))

    def pick(self, accept: Callable[[str], object] | None = None, /, **fields: int | str) -> str | None:
        """The best solution for which `accept` is true, if there is one."""
        return next(filter(accept, self._ranking_for(fields)), None)


class _Order(NamedTuple):
    solutions: list[int]


def _offer_order(search: _Search, order: _Order) -> None:
    search.offers += order.solutions


def _rule_out(search: _Search, order: _Order) -> None:
    search.ruled_out.update(order.solutions)


class _Table:
    def __init__(self, fields: list[int], keys: list[int], starts: list[int], values: list[int]) -> None:
        self.fields = fields
        self.rows = {
            tuple(keys[row * len(fields) : (row + 1) * len(fields)]): values[starts[row] : starts[row + 1]]
            for row in range(len(starts) - 1)
        }

    def look_up(self, problem: _Problem) -> list[int]:
        return self.rows.get(tuple(problem[field] for field in self.fields), [])


def _offer_table(search: _Search, table: _Table) -> None:
    search.offers += table.look_up(search.problem)


def _rule_in(search: _Search, passed: _Table) -> None:
    """A banned solution may run on the problems where it has passed."""
    search.ruled_out.difference_update(passed.look_up(search.problem))


class _Nearest(NamedTuple):
    fields: list[int]
    points: list[float]
    places: list[int]
    solutions: list[int]


def _offer_nearest(search: _Search, table: _Nearest) -> None:
    distances = [0.0] * len(table.places)
    for axis, field in enumerate(table.fields):
        target = math.log2(1 + max(float(search.problem[field]), 0))
        column = table.points[axis :: len(table.fields)]
        distances = [total + (at - target) * (at - target) for total, at in zip(distances, column)]
    search.offers += [entry[2] for entry in sorted(zip(distances, table.places, table.solutions))]
)py";

/// It rounds as model/detail does, operation for operation.
inline constexpr std::string_view python_learned = R"py(

def _single(numbers: Iterable[float]) -> Sequence[float]:
    """Rounds to 32 bits. After one operation on such numbers, that gives the bits that C would."""
    return array("f", list(numbers))


def _floats(text: str) -> Sequence[float]:
    return _single(_doubles(text))


class _Features(NamedTuple):
    forms: list[int]
    firsts: list[int]
    seconds: list[int]
    least: list[int]
    greatest: list[int]
    operators: list[int]
    operands: list[float]


def _fixed_log2(number: float) -> int:
    """In units of 1/256."""
    mantissa, exponent = math.frexp(array("f", [number])[0])
    fraction = int(mantissa * 512) - 256
    return (exponent - 1) * 256 + fraction + (fraction * (256 - fraction) * 89 >> 16)


def _log_of(size: int) -> int:
    if size >= 2**53:  # Keeps a trace of the bits that a double drops, so that it rounds only once.
        size = (size >> 10 | (size % 1024 != 0)) << 10
    return _fixed_log2(max(size, 0.5))


def _countable(size: float) -> float:
    return min(max(float(size), 1.0), 2.0**52)


def _tiles_in(size: float, tile: float) -> float:
    return float(math.ceil(_countable(size) / tile))


def _divide(a: float, b: float) -> float:
    return a / b if b != 0 else a * math.copysign(math.inf, b)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b != 0 and math.isfinite(a) else math.nan


_BINARY: dict[int, Callable[[float, float], float]] = {
    2: operator.add, 3: operator.sub, 4: operator.mul, 5: _divide, 6: _remainder, 9: min, 10: max,
}


def _formula(operators: list[int], operands: list[float], problem: _Problem) -> int:
    """A signed logarithm of what the steps, in postfix order, come to."""
    stack: list[float] = []
    for operation, operand in zip(operators, operands):
        if operation < 2:
            stack.append(operand if operation == 0 else float(problem[int(operand)]))
        elif operation in _BINARY:
            stack[-2:] = [_BINARY[operation](stack[-2], stack[-1])]
        elif math.isfinite(stack[-1]):
            whole = math.ceil(stack[-1]) if operation == 7 else math.floor(stack[-1])
            stack[-1] = math.copysign(whole, stack[-1])
    if math.isnan(stack[0]):
        return 0
    return (-1 if stack[0] < 0 else 1) * _fixed_log2(min(1 + abs(stack[0]) * 256, 2.0**63))


def _derive(features: _Features, problem: _Problem) -> list[int]:
    """Each feature, and then a 0 for leaves to test."""
    logs = [_log_of(size) for size in problem]
    values = []
    for form, first, second in zip(features.forms, features.firsts, features.seconds):
        if form < 3:
            values.append(logs[first] + (0, 1, -1)[form] * logs[second])
        elif form == 3:
            bits = problem[first] | 256
            values.append(256 * ((bits & -bits).bit_length() - 1))
        elif form == 4:
            values.append(256 * (problem[first] == second))
        elif form == 5:
            values.append(_formula(features.operators[first:second], features.operands[first:second], problem))
        else:
            size = _countable(problem[first])
            values.append(_fixed_log2(_tiles_in(size, second) * second / size))
    bounded = zip(values, features.least, features.greatest)
    return [min(max(value, least), greatest) for value, least, greatest in bounded] + [0]


def _add(a: Iterable[float], b: Iterable[float]) -> Sequence[float]:
    return _single(map(operator.add, a, _single(b)))


class _Forest(NamedTuple):
    """A node has its feature from bit 48 and its left child from bit 16.

    Adding a feature that exceeds the threshold carries into the child. A leaf is its own child, and
    its low bits are its number.
    """

    trees: int
    depth: int
    nodes: list[int]
    leaves: list[int]
    step: float
    base: Sequence[float]


def _forest_scores(forest: _Forest, features: list[int]) -> list[float]:
    nodes, size = forest.nodes, len(forest.base)
    at = nodes[: forest.trees]
    for _ in range(forest.depth):
        at = [nodes[(node + features[node >> 48]) >> 16 & 0xFFFFFFFF] for node in at]
    leaves = [forest.leaves[(node & 0xFFFF) * size : ((node & 0xFFFF) + 1) * size] for node in at]
    return [base + forest.step * (sum(steps) - 128 * len(at)) for base, steps in zip(forest.base, zip(*leaves))]


class _Network(NamedTuple):
    """Each layer has a row of biases and then one for each input, padded to a multiple of 16."""

    mean: Sequence[float]
    scale: Sequence[float]
    blocks: int
    widths: list[int]
    weights: Sequence[float]


def _run_network(network: _Network, features: list[int]) -> Sequence[float]:
    widths = iter(network.widths)
    start = 0

    def next_layer(inputs: Sequence[float], only_positive: bool) -> Sequence[float]:
        nonlocal start
        width = next(widths)
        stride = (width + 15) // 16 * 16
        sums = network.weights[start : start + width]
        for value in inputs:
            start += stride
            if value > 0 or not only_positive:
                sums = _add(sums, [weight * value for weight in network.weights[start : start + width]])
        start += stride
        return sums

    values = _single(map(operator.truediv, _single(map(operator.sub, features, network.mean)), network.scale))
    for block in range(network.blocks):
        shortcut = next_layer(values, block > 0)
        values = _add(next_layer(next_layer(values, block > 0), True), shortcut)
    return next_layer(values, network.blocks > 0)


class _Waves(NamedTuple):
    """A solution launches a grid of work-groups: a factor times the tiles of some fields."""

    units: float
    fields: list[int]
    tiles: list[float]
    factors: list[float]
    starts: list[int]
    tilings: list[int]
    grid_of: list[int]


def _idle_share(groups: float, units: float) -> float:
    return 0 if groups <= units or groups > 2**40 else 1 - groups / (_tiles_in(groups, units) * units)


def _add_waves(waves: _Waves, problem: _Problem, scores: Sequence[float], costs: Sequence[float]) -> Sequence[float]:
    """`costs` has what idle units cost each solution, with one group on each and then with two."""
    tiles = [_tiles_in(problem[field], tile) for field, tile in zip(waves.fields, waves.tiles)]
    groups = list(waves.factors)
    for grid in range(len(groups)):
        for tiling in waves.tilings[waves.starts[grid] : waves.starts[grid + 1]]:
            groups[grid] *= tiles[tiling]
    for term in range(2):
        idle = _single(_idle_share(groups[grid], (term + 1) * waves.units) for grid in waves.grid_of)
        scores = _add(scores, map(operator.mul, costs[term * len(idle) :], idle))
    return scores


class _Baseline(NamedTuple):
    """For each kind, `ranges` has the least and greatest of each size, and then of their product."""

    solution: int
    kinds: _Table
    sizes: list[int]
    ranges: list[float]


def _is_far_from_measured(baseline: _Baseline, problem: _Problem) -> bool:
    kind = baseline.kinds.look_up(problem)
    if not kind:
        return True
    sizes = [float(problem[field]) for field in baseline.sizes]
    product = 1.0
    for size in sizes:
        product = min(product * max(size, 1), 1e280)
    for position, value in enumerate([*sizes, product]):
        start = kind[0] + 2 * position
        least, greatest = baseline.ranges[start : start + 2]
        edge = least if value < least else min(value, greatest)
        if 1 + abs(value - edge) / max(min(value, edge), 1) > 2:
            return True
    return False


class _Learned(NamedTuple):
    solutions: list[int]
    features: _Features
    forest: _Forest | None
    network: _Network | None
    waves: _Waves | None
    baseline: _Baseline | None


def _offer_learned(search: _Search, model: _Learned) -> None:
    if model.baseline and _is_far_from_measured(model.baseline, search.problem):
        search.offers.append(model.baseline.solution)
    size = len(model.solutions)
    features = _derive(model.features, search.problem)
    outputs = _run_network(model.network, features) if model.network else [0.0] * size
    scores = outputs[:size]
    if model.forest:
        scores = _add(scores, _forest_scores(model.forest, features))
    if model.waves:
        scores = _add_waves(model.waves, search.problem, scores, outputs[size:])
    ranked = sorted((-score, position) for position, score in enumerate(scores) if score > -math.inf)
    search.offers += [model.solutions[position] for _, position in ranked]
)py";

inline constexpr std::string_view python_end = R"py(

def _only_device() -> Device:
    if len(DEVICES) > 1:
        raise LookupError(f"there are several devices, so ask DEVICES[name], with one of {list(DEVICES)}")
    return next(iter(DEVICES.values()))


def rank(**fields: int | str) -> list[str]:
    """The names of the solutions for a problem, best first."""
    return _only_device().rank(**fields)


def pick(accept: Callable[[str], object] | None = None, /, **fields: int | str) -> str | None:
    """The best solution for which `accept` is true, if there is one."""
    return _only_device().pick(accept, **fields)
)py";

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
