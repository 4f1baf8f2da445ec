"""What the core's tuner calls to run Python's solutions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from kernsel._engine import Problem
from kernsel._errors import Error
from kernsel._places import Device, Place

Tolerance = tuple[float, float]
"""Relative and absolute."""

AddBuffer = Callable[[str, int, int, Tolerance | None], int]
"""Given a type, a count and an address, gives the address of a copy that the tuner owns. The copy
is restored before each launch, and compared with the reference's after."""


class Staged(NamedTuple):
    """A problem that is ready to run. Solutions go by their positions in the engine."""

    launch: Callable[[int], object]
    reference: Callable[[], object]


class Bench(Protocol):
    """An exception is the solution's failure, but for `TimeoutError`, which is no verdict."""

    device: Device
    checks_outputs: bool

    def start(self) -> Place:
        """Called first, in the process that will launch."""

    def build(self, position: int) -> None:
        """Called from many threads at once."""

    def stage(self, problem: Problem, add: AddBuffer) -> Staged: ...


def launch_first(positions: Iterable[int], launch: Callable[[int], object]) -> object:
    """Runs the first solution that can run, which serves as the reference if none is given."""
    first_error: Exception | None = None
    for position in positions:
        try:
            return launch(position)
        except Exception as error:
            first_error = first_error or error
    raise first_error or Error("no setting is left for this problem", "no_solution")
