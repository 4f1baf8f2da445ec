"""What is known of one kernel on one device, in a folder that many processes share."""

import json
import os
import threading
from pathlib import Path
from typing import Literal

import triton

from kernsel import _native
from kernsel._engine import Problem, digest
from kernsel._errors import Error, warn
from kernsel._places import Device
from kernsel._triton.definition import Definition

Settled = Literal["raced", "predicted"]
"""Whether the store has a problem's winner, or the library is to be asked."""

_FEWEST_TO_LEARN = 16
_GROWTH_TO_LEARN = 1.25
_LEARNING_THREADS = 4


def is_time_to_learn(raced: int, learned_from: int) -> bool:
    return raced >= max(_FEWEST_TO_LEARN, _GROWTH_TO_LEARN * learned_from)


def cache_folder() -> Path:
    if given := os.environ.get("KERNSEL_CACHE_DIR"):
        return Path(given).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "kernsel"


class Results:
    """A store, the library last learned from it, and a journal of what need not be done again.

    The store serves all the kernel's versions and devices, which are priors for one another.
    """

    def __init__(self, definition: Definition, device: Device) -> None:
        self._definition = definition
        self._device = device
        name, version = definition.description.name, definition.description.version
        folder = cache_folder() / f"{name}-{digest(definition.kernel.arg_names, definition.keys):x}"
        stem = f"{version:x}-{device[0].replace(':', '-')}"
        self._library_path = folder / f"{stem}.kernsel"
        self._journal_path = folder / f"{stem}.journal"
        self._journal_read = 0
        self._learner: threading.Thread | None = None
        self._learned_from = 0
        self._raced = 0

        self.store_path = str(folder / "results.db")
        self.settled: dict[Problem, Settled] = {}
        self.unbuildable: dict[int, str] = {}
        self.banned: set[int] = set()
        self.ranker: _native.Ranker | None = None
        self.store = self._open_store(folder)
        self.stored = _native.EngineResults(definition.engine, device, self.store)
        self.refresh()

    @property
    def is_on_disk(self) -> bool:
        return self.store_path != ":memory:"

    def _open_store(self, folder: Path) -> _native.Store:
        options = self._definition.options
        if not options.frozen:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                self._journal_path.touch()
                return _native.Store(self.store_path, False)
            except (OSError, Error) as error:
                warn(f"{self._definition.name}: results will not be kept: {error}")
        elif options.library is None and os.path.exists(self.store_path):
            return _native.Store(self.store_path, True)
        self.store_path = ":memory:"
        return _native.Store(self.store_path, False)

    def settle(self, problem: Problem, how: Settled) -> None:
        self._append([how, *problem])

    def note_unbuildable(self, variant: int, message: str) -> None:
        self._append(["unbuildable", variant, triton.__version__, message])

    def adopt(self, library: _native.Library) -> None:
        """Makes a library the one that every process asks."""
        self.ranker = _native.Ranker(self._definition.engine, self._device, library)
        if self.is_on_disk:
            library.save(self._library_path)
        self._append(["learned", self._raced])

    def learn_if_due(self) -> None:
        """Learning takes longer than a race, so no call waits for it. The process's end does."""
        is_busy = self._learner is not None and self._learner.is_alive()
        if is_busy or not is_time_to_learn(self._raced, self._learned_from):
            return
        self._learned_from = self._raced
        self._learner = threading.Thread(target=self._learn, name="kernsel-learner")
        self._learner.start()

    def _learn(self) -> None:
        try:
            self.adopt(self.stored.learn(_LEARNING_THREADS))
        except Error as error:
            warn(f"{self._definition.name}: nothing was learned: {error}")

    def refresh(self) -> None:
        """Takes in what any process has added to the journal."""
        if not self.is_on_disk:
            return
        try:
            with self._journal_path.open("rb") as journal:
                journal.seek(self._journal_read)
                lines, end, _unfinished = journal.read().rpartition(b"\n")
        except OSError:
            return
        is_first = self._journal_read == 0
        self._journal_read += len(lines) + len(end)
        kinds = {self._take(line) for line in lines.splitlines()}
        if is_first or kinds & {"raced", "learned"}:
            self.find_bans()
        if "learned" in kinds:
            try:
                library = _native.load(self._library_path, self._device[0])
                self.ranker = _native.Ranker(self._definition.engine, self._device, library)
            except Error:
                self._learned_from = 0  # It can be learned again.

    def find_bans(self) -> None:
        self.banned = set(self.stored.banned())

    def _append(self, entry: list[object]) -> None:
        line = json.dumps(entry).encode()
        self._take(line)
        if not self.is_on_disk:
            return
        # One write to a file that is open for appending is not mixed with another process's.
        try:
            with self._journal_path.open("ab", buffering=0) as journal:
                journal.write(line + b"\n")
        except OSError as error:
            warn(f"{self._definition.name}: results will not be kept: {error}")

    def _take(self, line: bytes) -> str | None:
        """Returns the entry's kind. A damaged line only costs the work that it would spare."""
        try:
            kind, *values = json.loads(line)
            if kind in ("raced", "predicted") and self.settled.get(tuple(values)) != "raced":
                self.settled[tuple(values)] = kind
                self._raced += kind == "raced"
            elif kind == "unbuildable" and values[1] == triton.__version__:
                self.unbuildable[values[0]] = values[2]
            elif kind == "learned":
                self._learned_from = max(self._learned_from, values[0])
        except (ValueError, TypeError, IndexError):
            return None
        return str(kind)
