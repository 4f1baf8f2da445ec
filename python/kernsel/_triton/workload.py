"""Tunes a kernel ahead of time, for the shapes of a workload."""

import contextvars
import dataclasses
import multiprocessing.spawn
import os
import pickle
import subprocess
import sys
import tempfile
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernsel import _native
from kernsel._bench import AddBuffer, Staged
from kernsel._copies import arrays_in
from kernsel._engine import Description, Named, Problem, Report
from kernsel._errors import Error, warn
from kernsel._places import Device, Place, place_of
from kernsel._triton.bench import Call, KernelBench, checks_outputs
from kernsel._triton.chooser import Chooser

if TYPE_CHECKING:
    from kernsel._triton.kernel import Kernel

kernels: "weakref.WeakSet[Kernel]" = weakref.WeakSet()
"""Where a worker finds its own copy of the kernel."""

_recorded: "contextvars.ContextVar[Kernel | None]" = contextvars.ContextVar("kernel", default=None)
_is_worker = False
# Each config is compiled ahead for so many of the commonest variants, and for others at need.
_MAX_SAMPLES = 4

Shape = tuple[Any, ...]


class _Launched(BaseException):
    """Carries a launch out of the user's function, past any handler of errors."""

    def __init__(self, call: Call) -> None:
        self.call = call


def stop_if_recording(kernel: "Kernel", args: tuple[Any, ...], kwargs: Named) -> None:
    if _recorded.get() is kernel:
        raise _Launched(kernel.call_of(args, kwargs))


def _record(kernel: "Kernel", run: Callable[..., object], shape: Shape) -> Call:
    kernel._warm.clear()
    token = _recorded.set(kernel)
    try:
        run(*shape)
    except _Launched as launched:
        return launched.call
    finally:
        _recorded.reset(token)
    raise Error(f"the workload did not launch {kernel.base_fn.__name__} for the shape {shape}")


@dataclasses.dataclass
class _Calls:
    """How to make each problem's call anew, since all of them at once may not fit in memory."""

    run: Callable[..., object]
    shapes: dict[Problem, Shape]
    samples: list[Problem]

    def bench(self, kernel: "Kernel", deadline: float) -> KernelBench:
        def call_for(problem: Problem) -> Call:
            if _is_worker:
                # Stored verdicts stand only while the reference's outputs are the same.
                sys.modules["torch"].manual_seed(0)
            return _record(kernel, self.run, self.shapes[problem])

        samples = [call_for(problem) for problem in self.samples]
        place = _place_of(samples[0])
        compiler = kernel._chooser(place).compiler
        return KernelBench(kernel._definition, compiler, place, samples, call_for, deadline)


def _place_of(call: Call) -> Place:
    return place_of(arrays_in(list(call.arguments.values())))


class Workload:
    def __init__(
        self, kernel: "Kernel", run: Callable[..., object], shapes: Iterable[Any], budget: float
    ) -> None:
        if _is_worker:
            raise Error(
                "workers import the script, so call tune under `if __name__ == '__main__':`"
            )
        if not budget > 0:
            raise Error(f"budget is {budget}, and must be above 0 seconds")
        self._kernel = kernel
        self._budget = budget
        self._deadline = time.monotonic() + budget
        self._calls = _Calls(run, {}, [])
        self._problems: list[tuple[Problem, list[int] | None]] = []
        definition = kernel._definition
        variants: Counter[int] = Counter()
        examples: dict[int, Problem] = {}
        for given in shapes:
            shape = tuple(given) if isinstance(given, tuple | list) else (given,)
            call = _record(kernel, run, shape)
            problem = definition.problem(call.arguments)
            is_pruned = len(call.allowed) < len(definition.configs)
            self._problems.append((problem, call.allowed if is_pruned else None))
            self._calls.shapes.setdefault(problem, shape)
            variant = definition.variant(call.arguments, 0)
            variants[variant] += 1
            examples.setdefault(variant, problem)
        if not self._problems:
            raise Error("there is no shape to tune")
        self._calls.samples = [examples[each] for each, _ in variants.most_common(_MAX_SAMPLES)]
        self.place = _place_of(call)
        self._checks_outputs = checks_outputs(definition, call)

    def tune(self, chooser: Chooser, hang_time: float | None) -> Report:
        """With no `hang_time`, in this process."""
        definition, results = self._kernel._definition, chooser.results
        if hang_time is None:
            bench = self._calls.bench(self._kernel, self._deadline)
            seconds = _left(self._deadline, self._budget)
            report = Report(*definition.engine.plan(bench, results.store, self._problems, seconds))
        else:
            report = self._tune_apart(results.store_path, hang_time)
        for problem, _ in self._problems:
            results.settle(problem, "predicted")
        if 2 * len(report.bans) > report.builds and not definition.options.reference:
            warn(
                f"most configs of {definition.name} failed. Outputs are checked against the first "
                "config's: put one first that you trust, or give kernsel.autotune a reference"
            )
        return report

    def _tune_apart(self, store_path: str, hang_time: float) -> Report:
        preparation = multiprocessing.spawn.get_preparation_data("kernsel-worker")
        del preparation["authkey"]
        try:
            calls = pickle.dumps(self._calls)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise Error(
                f"workers cannot import the workload, so say isolated=False: {error}"
            ) from None
        bench = _WorkerBench(
            self.place.device,
            self._checks_outputs,
            self.place.ordinal,
            self._kernel._definition.description,
            preparation,
            calls,
            self._deadline,
        )
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            job = (bench, store_path, self._problems, self._budget, hang_time)
            (folder / "job").write_bytes(pickle.dumps(job))
            start = (
                "import sys; sys.path[:] = sys.argv[2:]; "
                "from kernsel._triton.workload import plan_job; plan_job(sys.argv[1])"
            )
            status = subprocess.run([sys.executable, "-c", start, name, *sys.path]).returncode
            if status != 0:
                raise Error(f"the process that plans ended with status {status}", "runtime")
            outcome = pickle.loads((folder / "outcome").read_bytes())
            if isinstance(outcome, Error):
                raise outcome
            return Report(_native.load(folder / "library", self.place.device[0]), *outcome)


def _left(deadline: float, budget: float) -> float:
    """Starting up may not take all the time."""
    return max(deadline - time.monotonic(), budget / 2)


@dataclasses.dataclass
class _WorkerBench:
    """The user's code may start a GPU, which cannot be forked, so only a worker imports it."""

    device: Device
    checks_outputs: bool
    ordinal: int | None
    description: Description
    preparation: dict[str, Any]
    calls: bytes
    deadline: float

    def start(self) -> Place:
        global _is_worker
        _is_worker = True
        # Triton prints all the code of each config that it cannot assemble. The store has why.
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        if self.ordinal is not None:
            sys.modules["torch"].cuda.set_device(self.ordinal)
        multiprocessing.spawn.prepare(self.preparation)
        calls: _Calls = pickle.loads(self.calls)
        for kernel in list(kernels):
            is_namesake = kernel.base_fn.__name__ == self.description.name
            if is_namesake and kernel._definition.description == self.description:
                self._bench = calls.bench(kernel, self.deadline)
                return self._bench.start()
        raise Error(f"importing the workload does not define {self.description.name} as it is here")

    def build(self, position: int) -> None:
        self._bench.build(position)

    def stage(self, problem: Problem, add: AddBuffer) -> Staged:
        return self._bench.stage(problem, add)


def plan_job(name: str) -> None:
    """The life of a new process, which plans and learns, and from which workers are forked."""
    import torch  # noqa: F401  So that a worker, after a crash, starts quickly.

    folder = Path(name)
    bench, store_path, problems, budget, hang_time = pickle.loads((folder / "job").read_bytes())
    seconds = _left(bench.deadline, budget)
    bench.deadline = time.monotonic() + seconds
    outcome: object
    try:
        store = _native.Store(store_path, False)
        library, *outcome = bench.description.engine().plan(
            bench, store, problems, seconds, hang_seconds=hang_time
        )
        library.save(folder / "library")
    except Error as error:
        outcome = error
    except KeyboardInterrupt:
        sys.exit(130)
    (folder / "outcome").write_bytes(pickle.dumps(outcome))
