"""Results stores."""

from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple

from kernsel import _native


class Measurement(NamedTuple):
    """One timing of a solution on a problem and device, or the reason why there is none."""

    problem_type: str
    problem: dict[str, int | str]
    solution: str
    time_us: float
    device: str
    outcome: str
    """`timed`, `dropped`, `failed` or `inadmissible`."""
    message: str


class Store:
    """Measurements in one SQLite file, which many processes may use at once, or else in memory."""

    def __init__(self, path: str | PathLike[str] = ":memory:", *, read_only: bool = False) -> None:
        self._native = _native.Store(path, read_only)

    def record(
        self,
        problem_type: str,
        problem: Mapping[str, int | str],
        solution: str,
        time_us: float,
        device: str,
    ) -> None:
        """Adds a time, or replaces one. In a new problem type, words are kinds."""
        self._native.record(problem_type, dict(problem), solution, time_us, device)

    def measurements(self) -> list[Measurement]:
        """Those of each engine's latest version."""
        return [Measurement(*row) for row in self._native.measurements()]

    def merge(self, other: "Store") -> None:
        """Adds all that another store holds."""
        self._native.merge(other._native)
