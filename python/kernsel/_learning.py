"""Libraries from times that are already measured."""

import csv
import io
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol, TypeVar

from kernsel import _native
from kernsel._errors import Error
from kernsel._store import Store

T = TypeVar("T")


class Columns(Protocol):
    """A data frame, or a dictionary of lists or arrays."""

    def items(self) -> Iterable[tuple[Any, Iterable[Any]]]: ...


class Learned(NamedTuple):
    library: _native.Library
    text: str
    """How well it picks for problems that were left out."""


def learn(
    timings: Columns | Store | str | os.PathLike[str],
    *,
    kinds: Sequence[str] = (),
    knobs: Sequence[str] = (),
    device: str | None = None,
    keep: int | None = None,
    features: Sequence[str] = (),
    baseline: str = "",
    seed: int = 0,
) -> Learned:
    """Learns a library from columns, a store or a file of timings, as `kernsel learn` does.

    `kinds` and `knobs` name columns whose use cannot be inferred. A store knows those, and its
    devices.
    """
    options = _native.LearnOptions(keep, features, baseline, seed)
    if isinstance(timings, Store):
        if kinds or knobs or device:
            raise Error("kinds, knobs and device are for tables: a store knows its own")
        return Learned(*_interruptible(lambda: _native.learn_store(timings._native, options)))
    if isinstance(timings, str | os.PathLike):
        name, text = os.fspath(timings), None
    else:
        name, text = "the columns", _as_csv(timings)
    return Learned(
        *_interruptible(lambda: _native.learn_table(name, text, kinds, knobs, device, options))
    )


def _as_csv(table: Columns) -> str:
    """So that columns mean what they do in a file."""
    columns = [[name, *values] for name, values in table.items()]
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{column[0]} has {len(column) - 1}" for column in columns)
        raise Error(f"the columns differ in length: {lengths}")
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _interruptible(work: Callable[[], T]) -> T:
    """Training cannot be stopped, so Ctrl-C leaves it to end on a thread of its own."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
