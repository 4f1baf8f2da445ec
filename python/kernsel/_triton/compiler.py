"""Compiles a kernel's configs on all cores, each variant once."""

import math
import os
import statistics
import threading
import time
from collections.abc import Callable, Iterable
from concurrent import futures

from triton.compiler.errors import CompilationError
from triton.runtime.errors import OutOfResources, PTXASError

from kernsel._copies import replace_arrays
from kernsel._engine import Named
from kernsel._errors import Error
from kernsel._places import Place
from kernsel._triton.definition import Definition

Build = futures.Future[None]

# A build that has taken so many times as long as is usual does not hold up the planner. It has
# probably run out of registers.
_PATIENCE = 5
_LEAST_PATIENCE_SECONDS = 2.0
_POLL_SECONDS = 0.1


def thread_pool() -> futures.ThreadPoolExecutor:
    """Triton's compiler lets go of the GIL for most of its work."""
    return futures.ThreadPoolExecutor(len(os.sched_getaffinity(0)), "kernsel-compiler")


class Compiler:
    def __init__(
        self,
        definition: Definition,
        unbuildable: dict[int, str],
        note_unbuildable: Callable[[int, str], None],
    ) -> None:
        self._definition = definition
        self._unbuildable = unbuildable
        self._note_unbuildable = note_unbuildable
        self._builds: dict[tuple[int | None, int], Build] = {}
        self._running_since: dict[int, float] = {}
        self._seconds_taken: list[float] = []
        self._variants: dict[Build, int] = {}
        self._lock = threading.Lock()
        self._pool = thread_pool()

    def start(self, place: Place, arguments: Named, position: int) -> Build:
        variant = self._definition.variant(arguments, position)
        with self._lock:
            build = self._builds.get((place.ordinal, variant))
            if build is None or build.cancelled():
                build = self._pool.submit(self._compile, place, arguments, position, variant)
                self._builds[place.ordinal, variant] = build
                self._variants[build] = variant
        return build

    def has_built(self, place: Place, arguments: Named, position: int) -> bool:
        build = self._builds.get((place.ordinal, self._definition.variant(arguments, position)))
        return build is not None and is_built(build)

    def finish_unless_slow(self, builds: list[Build], deadline: float) -> bool:
        """Like `finish`, but it also stops waiting once only unusually slow builds are left."""
        while time.monotonic() < deadline and not all(
            build.done() or self._is_slow(build) for build in builds
        ):
            futures.wait(builds, _POLL_SECONDS)
        return finish(builds, 0)

    def _is_slow(self, build: Build) -> bool:
        since = self._running_since.get(self._variants[build])
        if since is None or not self._seconds_taken:
            return False
        usual = statistics.median(self._seconds_taken)
        return time.monotonic() - since > max(_PATIENCE * usual, _LEAST_PATIENCE_SECONDS)

    def _compile(self, place: Place, arguments: Named, position: int, variant: int) -> None:
        definition = self._definition
        if variant in self._unbuildable:
            raise Error(self._unbuildable[variant], "runtime")
        given = {**arguments, **definition.settings[position]}
        start = self._running_since[variant] = time.monotonic()
        try:
            with place.entered():
                if hook := definition.configs[position].pre_hook:
                    # It may give a descriptor the shape that is compiled in, and may also write.
                    given = {name: self._stand_in(name, value) for name, value in given.items()}
                    hook(given)
                compiled = definition.kernel.fn.run(**given, warmup=True)
                if compiled is not None:
                    compiled[1, 1, 1]  # Loads it, which shows whether it fits the device.
        except Exception as error:
            # A traceback would keep the arguments for as long as the build is remembered.
            message = f"{type(error).__name__}: {error}"
            if isinstance(error, CompilationError | OutOfResources | PTXASError):
                self._note_unbuildable(variant, message)
        else:
            # What came from Triton's cache says nothing of how long compiling takes.
            if (taken := time.monotonic() - start) > _POLL_SECONDS:
                self._seconds_taken.append(taken)
            return
        del arguments, given
        raise Error(message, "runtime")

    def _stand_in(self, name: str, value: object) -> object:
        is_written = name in self._definition.written
        return replace_arrays(value, lambda tensor: tensor.clone() if is_written else tensor)


def finish(builds: Iterable[Build], deadline: float) -> bool:
    """Whether all end in time. Those that have begun by then go on, and the rest are dropped."""
    builds = list(builds)
    try:
        left = max(deadline - time.monotonic(), 0)
        return not futures.wait(builds, left if math.isfinite(left) else None).not_done
    finally:
        for build in builds:
            build.cancel()


def is_built(build: Build) -> bool:
    return build.done() and not build.cancelled() and build.exception() is None


def raise_failure(build: Build) -> None:
    """Raises a new exception each time, since one that is kept would gather tracebacks."""
    if error := build.exception():
        raise Error(str(error), "runtime")
