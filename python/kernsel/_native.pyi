from collections.abc import Sequence
from os import PathLike
from typing import TypeAlias, final, overload

from kernsel._bench import Bench

_Path: TypeAlias = str | PathLike[str]
_Device: TypeAlias = tuple[str, int, int]

version: str

@final
class Pick:
    """A solution that a library offers for a problem."""

    @property
    def solution(self) -> str: ...
    @property
    def knobs(self) -> dict[str, int | float | str]:
        """The knobs in a name such as `tiled[block=64]`."""
    @property
    def index(self) -> int:
        """Its index in the library, which is what hipBLASLt takes."""
    @property
    def workspace(self) -> int:
        """The bytes that it needs for this problem."""
    @property
    def origin(self) -> str:
        """`exact`, `range`, `nearest`, `model`, `borrowed` or `fallback`."""
    @property
    def confidence(self) -> float:
        """From 0, nothing is known, to 1, this problem was tuned."""

@final
class Library:
    """Ranks solutions on one device. A problem is given by its fields, as in a table's row."""

    @property
    def fields(self) -> list[str]: ...
    @property
    def devices(self) -> list[str]: ...
    def pick(self, /, **fields: int | str) -> Pick: ...
    def rank(self, count: int, /, **fields: int | str) -> list[Pick]: ...
    @overload
    def explain(self, /, **fields: int | str) -> str: ...
    @overload
    def explain(self, count: int, /, **fields: int | str) -> str: ...
    def solutions(self) -> list[str]: ...
    def save(self, path: _Path) -> None: ...

def load(path: _Path, device: str | None = None) -> Library:
    """Opens a library of kernsel, hipBLASLt or rocBLAS, for a device such as `mi300x`."""

# The rest is the package's own.

@final
class Store:
    def __new__(cls, path: _Path, read_only: bool, /) -> Store: ...
    def record(
        self,
        name: str,
        problem: dict[str, int | str],
        solution: str,
        time_us: float,
        device: str,
        /,
    ) -> None: ...
    def measurements(self) -> list[tuple[str, dict[str, int | str], str, float, str, str, str]]: ...
    def merge(self, other: Store, /) -> None: ...

@final
class LearnOptions:
    def __new__(
        cls, keep: int | None, features: Sequence[str], baseline: str, seed: int
    ) -> LearnOptions: ...

def learn_table(
    name: str,
    text: str | None,
    kinds: Sequence[str],
    knobs: Sequence[str],
    device: str | None,
    options: LearnOptions,
) -> tuple[Library, str]: ...
def learn_store(store: Store, options: LearnOptions, /) -> tuple[Library, str]: ...

@final
class Engine:
    def __init__(
        self,
        name: str,
        version: int,
        fields: Sequence[tuple[str, Sequence[str] | None]],
        knobs: Sequence[str],
        settings: Sequence[Sequence[int | float | str]],
        /,
    ) -> None: ...
    @property
    def names(self) -> list[str]: ...
    def race(
        self,
        bench: Bench,
        store: Store,
        problem: Sequence[int],
        runners: Sequence[int],
        seconds: float,
        /,
    ) -> list[tuple[int, float, str, str]]: ...
    def plan(
        self,
        bench: Bench,
        store: Store,
        problems: Sequence[tuple[Sequence[int], Sequence[int] | None]],
        seconds: float,
        timings: int | None = None,
        hang_seconds: float | None = None,
        quiet: bool = False,
    ) -> tuple[Library, str, int, int, float | None, dict[str, str]]: ...

@final
class EngineResults:
    def __init__(self, engine: Engine, device: _Device, store: Store, /) -> None: ...
    def winner(self, problem: Sequence[int], /) -> list[int]: ...
    def similar_winners(self, problem: Sequence[int], count: int, /) -> list[int]: ...
    def banned(self) -> list[int]: ...
    def learn(self, threads: int, /) -> Library: ...

@final
class Ranker:
    def __init__(self, engine: Engine, device: _Device, library: Library, /) -> None: ...
    def rank(self, problem: Sequence[int], count: int, /) -> tuple[list[int], list[float]]: ...
    def banned(self) -> list[int]: ...

def overruled(frozen: bool, seconds: float, confidence: float, /) -> tuple[bool, float, float]: ...
def host_device() -> _Device: ...
def chip_in_slot(vendor: int, domain: int, bus: int, slot: int, /) -> int: ...
