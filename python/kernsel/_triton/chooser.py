"""Settles which config a new shape gets on one device."""

import math
import time
from typing import NamedTuple

from kernsel import _native
from kernsel._engine import Problem, Report
from kernsel._errors import Error, warn
from kernsel._places import Device, Place
from kernsel._triton.bench import Call, KernelBench
from kernsel._triton.compiler import Compiler, finish, is_built
from kernsel._triton.definition import Definition
from kernsel._triton.results import Results

# So many configs can all be tried on a shape. Of more, the planner chooses which.
_MAX_RACED = 64
_PLANNED_TIMINGS = 48
# Of more than can be raced, a shipped library names so many.
_SHORTLIST = 16
_NEARBY_WINNERS = 8
_FEWEST_COMPARED = 8
_COMPILING_SHARE = 0.8


class Choice(NamedTuple):
    position: int
    is_final: bool
    """If not, the next call with this shape takes it up again."""
    times_us: dict[int, float]


class _Ranking(NamedTuple):
    order: list[int]
    confidence: float
    """In the first."""


class Chooser:
    def __init__(self, definition: Definition, device: Device) -> None:
        self._definition = definition
        self._device = device
        self.results = Results(definition, device)
        self.compiler = Compiler(
            definition, self.results.unbuildable, self.results.note_unbuildable
        )
        self.timings = 0
        self.shipped: _native.Ranker | None = None
        self._has_tried_library = False

    def _load_library(self) -> None:
        options = self._definition.options
        if options.library is None or self.shipped or self._has_tried_library:
            return
        try:
            library = _native.load(options.library, self._device[0])
            self.shipped = _native.Ranker(self._definition.engine, self._device, library)
        except Error as error:
            message = f"{self._definition.name} cannot use {options.library}: {error}"
            if options.frozen:
                raise Error(message, error.code) from None
            warn(message)
            self._has_tried_library = True

    def choose(self, place: Place, call: Call, may_time: bool) -> Choice:
        options, results = self._definition.options, self.results
        start = time.monotonic()
        problem = self._definition.problem(call.arguments)
        self._load_library()
        if not options.frozen:
            results.refresh()
        ranking = self._rank(problem, call.allowed)
        times_us: dict[int, float] = {}
        never_times = options.frozen or options.budget == 0 or options.tune_below_confidence == 0
        settled = results.settled.get(problem)
        if never_times or settled == "raced" or (settled and options.tune_below_confidence < 1):
            is_final = True
        elif not may_time:
            is_final = False
        elif len(ranking.order) == 1 or ranking.confidence >= options.tune_below_confidence:
            results.settle(problem, "predicted")
            is_final = True
        else:
            try:
                is_final = self._time(place, call, problem, ranking, start, times_us)
            except Error as error:
                warn(f"{self._definition.name} could not be tuned for a shape: {error}")
                is_final = True
            results.find_bans()
            ranking = self._rank(problem, call.allowed)
        in_a_hurry = may_time and not is_final
        return Choice(self._first_built(place, call, ranking.order, in_a_hurry), is_final, times_us)

    def _rank(self, problem: Problem, allowed: list[int]) -> _Ranking:
        """The problem's winner, a library's picks or the winners nearby, and then the rest."""
        results = self.results
        ranker = self.shipped or results.ranker
        banned = results.banned | set(self.shipped.banned() if self.shipped else ())
        usable = dict.fromkeys([each for each in allowed if each not in banned] or allowed)
        leaders = results.stored.winner(problem) if results.settled.get(problem) == "raced" else []
        picks, confidences = ranker.rank(problem, _MAX_RACED) if ranker else ([], [])
        leaders += picks or results.stored.similar_winners(problem, _NEARBY_WINNERS)
        order = list(dict.fromkeys([*(each for each in leaders if each in usable), *usable]))
        return _Ranking(order, dict(zip(picks, confidences, strict=True)).get(order[0], 0))

    def _first_built(self, place: Place, call: Call, order: list[int], in_a_hurry: bool) -> int:
        """If none compiles, the first, whose launch will say why."""
        if in_a_hurry:
            for position in order[:_MAX_RACED]:
                if self.compiler.has_built(place, call.arguments, position):
                    return position
        for position in order:
            build = self.compiler.start(place, call.arguments, position)
            if finish([build], math.inf) and is_built(build):
                return position
        return order[0]

    def _time(
        self,
        place: Place,
        call: Call,
        problem: Problem,
        ranking: _Ranking,
        start: float,
        times_us: dict[int, float],
    ) -> bool:
        """False if compiling used up the budget."""
        budget = self._definition.options.budget
        runners = ranking.order
        if self.shipped and ranking.confidence > 0 and len(runners) > _MAX_RACED:
            runners = runners[:_SHORTLIST]
        if len(runners) > _MAX_RACED:
            return self._plan(place, call._replace(allowed=runners), problem, start + budget)
        builds = [self.compiler.start(place, call.arguments, position) for position in runners]
        if not finish(builds, start + _COMPILING_SHARE * budget):
            return False
        if any(map(is_built, builds)):
            times_us.update(
                self._race(place, call._replace(allowed=runners), problem, start + budget)
            )
            self.results.settle(problem, "raced")
            if not self.shipped:
                self.results.learn_if_due()
        return True

    def _bench(self, place: Place, call: Call, deadline: float) -> KernelBench:
        call_for = {self._definition.problem(call.arguments): call}.__getitem__
        return KernelBench(self._definition, self.compiler, place, [call], call_for, deadline)

    def _plan(self, place: Place, call: Call, problem: Problem, deadline: float) -> bool:
        bench = self._bench(place, call, deadline)
        wanted = [(problem, call.allowed)]
        report = Report(
            *self._definition.engine.plan(
                bench, self.results.store, wanted, _left(deadline), _PLANNED_TIMINGS, quiet=True
            )
        )
        self.timings += report.timings
        self.results.adopt(report.library)
        # Out of time, it has still made progress, and is done once it has compared a few.
        is_final = not bench.was_late or report.timings >= _FEWEST_COMPARED
        if is_final:
            self.results.settle(problem, "predicted")
        return is_final

    def _race(
        self, place: Place, call: Call, problem: Problem, deadline: float
    ) -> dict[int, float]:
        """Without a reference the first config is trusted, unless most of the others outvote it."""
        engine = self._definition.engine

        def run(trusted: list[int]) -> tuple[dict[int, float], dict[int, str]]:
            bench = self._bench(place, call._replace(allowed=trusted), math.inf)
            finished = engine.race(
                bench, self.results.store, problem, call.allowed, _left(deadline)
            )
            self.timings += len(finished)
            return (
                {position: time_us or math.inf for position, time_us, _, _ in finished},
                {
                    position: why
                    for position, _, failure, why in finished
                    if failure == "wrong_output"
                },
            )

        times_us, wrong = run(call.allowed)
        right = sum(map(math.isfinite, times_us.values()))
        if len(wrong) > right and not self._definition.options.reference:
            times_us, dissent = run(list(wrong))
            if sum(map(math.isfinite, times_us.values())) > right:
                wrong = dissent
            else:
                times_us, wrong = run(call.allowed)
        if wrong:
            position, why = next(iter(wrong.items()))
            warn(
                f"{len(wrong)} of the configs gave other outputs than the reference, and will not "
                f"run, such as {engine.names[position]}: {why}. If that is no fault, give "
                "kernsel.autotune a tolerance, or check_outputs=False"
            )
        return times_us


def _left(deadline: float) -> float:
    """The tuner wants some time, and then times one solution at least."""
    return max(deadline - time.monotonic(), 1e-3)
