"""What `kernsel.autotune` takes beyond Triton's arguments."""

from collections.abc import Callable
from os import PathLike
from typing import NamedTuple

from kernsel._bench import Tolerance
from kernsel._engine import Constraint, Named


class Options(NamedTuple):
    frozen: bool
    budget: float
    tune_below_confidence: float
    constraints: tuple[Constraint, ...]
    library: str | PathLike[str] | None
    reference: Callable[[Named], object] | None
    tolerance: Tolerance | None
    check_outputs: bool
