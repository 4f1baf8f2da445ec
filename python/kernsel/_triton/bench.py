"""Runs a kernel's configs for the core's tuner."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kernsel._bench import AddBuffer, Staged, launch_first
from kernsel._copies import Copier, arrays_in
from kernsel._engine import Named, Problem
from kernsel._places import Place
from kernsel._triton.compiler import Build, Compiler, finish, is_built, raise_failure
from kernsel._triton.definition import Definition


class Call(NamedTuple):
    """One launch as the caller made it."""

    arguments: Named
    """By name, with the grid."""
    allowed: list[int]
    """The configs that are left after pruning, the most trusted first."""


def checks_outputs(definition: Definition, call: Call) -> bool:
    written = [call.arguments.get(name) for name in definition.written]
    return definition.options.check_outputs and any(each.numel() for each in arrays_in(written))


@dataclass
class KernelBench:
    definition: Definition
    compiler: Compiler
    place: Place
    samples: Sequence[Call]
    """A call for each variant that is worth compiling ahead."""
    call_for: Callable[[Problem], Call]
    deadline: float = math.inf
    """After this, nothing but the reference is compiled."""
    was_late: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.device = self.place.device
        self.checks_outputs = checks_outputs(self.definition, self.samples[0])

    def start(self) -> Place:
        return self.place

    def build(self, position: int) -> None:
        builds = [
            self.compiler.start(self.place, call.arguments, position)
            for call in self.samples
            if position in call.allowed
        ]
        are_done = self.compiler.finish_unless_slow(builds, self.deadline)
        if builds and are_done and not any(map(is_built, builds)):
            raise_failure(builds[0])

    def stage(self, problem: Problem, add: AddBuffer) -> Staged:
        definition = self.definition
        call = self.call_for(problem)
        copies = Copier(self.place, add, definition.options.tolerance).copy(
            list(call.arguments.values()),
            written=[call.arguments.get(name) for name in definition.written],
            blank=[call.arguments.get(name) for name in definition.blank],
        )
        arguments = dict(zip(call.arguments, copies, strict=True))
        built: dict[int, Build] = {}

        def launch(position: int, waits: bool = False) -> None:
            if position not in built:
                build = self.compiler.start(self.place, call.arguments, position)
                if waits:
                    finish([build], math.inf)
                if not self.compiler.finish_unless_slow([build], self.deadline):
                    self.was_late = True
                    raise TimeoutError("it was not compiled in time")
                built[position] = build
            raise_failure(built[position])
            self._launch(arguments, position)

        def launch_reference() -> object:
            if definition.options.reference:
                return definition.options.reference(dict(arguments))
            return launch_first(call.allowed, functools.partial(launch, waits=True))

        return Staged(launch, launch_reference)

    def _launch(self, arguments: Named, position: int) -> None:
        """With the hooks that Triton would call. The tuner itself resets and restores."""
        kernel = self.definition.kernel
        given = {**arguments, **self.definition.settings[position], "warmup": False}
        for_hooks = dict(given)
        if hook := self.definition.configs[position].pre_hook:
            hook(for_hooks)
        if kernel.user_defined_pre_hook:
            kernel.pre_hook(for_hooks)
        failure = None
        try:
            kernel.fn.run(**given)
        except Exception as error:
            failure = error
            raise
        finally:
            if kernel.user_defined_post_hook:
                kernel.post_hook(for_hooks, exception=failure)
