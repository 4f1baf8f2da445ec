"""A Triton kernel under `kernsel.autotune`."""

import functools
import inspect
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import triton
from triton.runtime.autotuner import Autotuner, Config

from kernsel._copies import arrays_in, is_tensor
from kernsel._engine import Constraints, Named, Report, combinations
from kernsel._errors import Error, warn
from kernsel._places import Device, Place, place_of
from kernsel._triton import workload
from kernsel._triton.bench import Call
from kernsel._triton.chooser import Chooser
from kernsel._triton.compiler import thread_pool
from kernsel._triton.definition import Definition
from kernsel._triton.options import Options

_CONFIG_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


class _Unsupported(Error):
    """The kernel is used in a way that only Triton's own autotuner can serve."""


class Kernel(Autotuner):
    """It is one of Triton's autotuners, so that whatever looks for those finds it."""

    def __init__(
        self,
        fn: Any,
        configs: Sequence[Config] | Mapping[str, Iterable[object]],
        options: Options,
        **as_in_triton: Any,
    ) -> None:
        if isinstance(configs, Mapping):
            configs = [_config_of(setting) for setting in combinations(configs)]
        knobs = dict.fromkeys(name for config in configs or () for name in config.all_kwargs())
        self._constraints = Constraints(options.constraints, knobs, fn.arg_names)
        if configs and options.constraints:
            configs = [each for each in configs if self._constraints.allow(each.all_kwargs())]
            if not configs:
                raise Error("the constraints leave no config")
        super().__init__(fn, fn.arg_names, configs, **as_in_triton)
        self._options = options
        self._key_of = _key_function(self.base_fn, self.keys, knobs)
        self._warm: dict[tuple[object, ...], tuple[Config, Named]] = {}
        self._seen: set[tuple[object, ...]] = set()
        self._choosers: dict[Device, Chooser] = {}
        self._is_left_to_triton = False
        self._lock = threading.RLock()
        workload.kernels.add(self)

    @functools.cached_property
    def _definition(self) -> Definition:
        return Definition(self, self._options)

    @property
    def timings(self) -> int:
        """How often this process has timed a config on a shape."""
        return sum(chooser.timings for chooser in self._choosers.values())

    def __getitem__(self, grid: object) -> Callable[..., Any]:
        def launch(*args: Any, **kwargs: Any) -> Any:
            # The usual case of `run`, spelt out to spare a call.
            known = self._warm.get(self._key_of(*args, **kwargs))
            if known is None or known[0].pre_hook:
                return self.run(*args, grid=grid, warmup=False, **kwargs)
            self.best_config, setting = known
            return self.fn.run(*args, grid=grid, warmup=False, **kwargs, **setting)

        return launch

    def run(self, *args: Any, **kwargs: Any) -> Any:
        key = self._key_of(*args, **kwargs)
        known = self._warm.get(key) or self._take_up(key, args, kwargs)
        if known is None:
            return super().run(*args, **kwargs)
        config, setting = known
        self.best_config = config
        if config.pre_hook:
            config.pre_hook({**self._named(args, kwargs), **setting})
        return self.fn.run(*args, **kwargs, **setting)

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Compiles every config that is left after pruning, on all cores."""
        place = place_of(arrays_in([*args, *kwargs.values()]))

        def compile_config(config: Config) -> Any:
            with place.entered():
                return self.fn.warmup(*args, **kwargs, **config.all_kwargs())

        with thread_pool() as pool:
            return list(pool.map(compile_config, self._pruned(args, kwargs)))

    def tune(
        self,
        run: Callable[..., object],
        shapes: Iterable[Any],
        *,
        budget: float = 60.0,
        output: str | PathLike[str] | None = None,
        hang_time: float = 30.0,
        isolated: bool = True,
    ) -> Report:
        """Tunes a workload within `budget` seconds, compiling included, and saves a library.

        `run(*shape)` makes arguments and launches this kernel, and is stopped at that launch. A
        shape that is repeated counts for more. Workers import `run`, so it must lie in a module,
        unless `isolated` is off. The library goes to `output`, or to the decorator's `library`.
        """
        if self._options.frozen:
            raise Error(f"{self.base_fn.__name__} is frozen, so it cannot be tuned")
        with self._lock:
            job = workload.Workload(self, run, shapes, budget)
            chooser = self._chooser(job.place)
            report = job.tune(chooser, hang_time if isolated else None)
            if path := output or self._options.library:
                report.library.save(path)
            self._choosers.pop(job.place.device).results.adopt(report.library)
            self._warm.clear()
        return report

    def call_of(self, args: tuple[Any, ...], kwargs: Named) -> Call:
        """A launch, with the configs that it may use."""
        arguments = self._named(args, kwargs)
        arguments.pop("warmup", None)
        definition = self._definition
        if conflicts := [knob for knob in definition.description.knobs if knob in arguments]:
            raise ValueError(f"Conflicting meta-parameters: {', '.join(conflicts)}")
        positions = {id(config): i for i, config in enumerate(definition.configs)}
        allowed = []
        for config in self._pruned(args, kwargs):
            if id(config) not in positions and config not in definition.configs:
                raise _Unsupported("early_config_prune returns configs that were not given")
            is_same = id(config) in positions
            allowed.append(positions[id(config)] if is_same else definition.configs.index(config))
        return Call(arguments, allowed)

    def _named(self, args: tuple[Any, ...], kwargs: Named) -> Named:
        if len(args) > len(self.arg_names):
            raise TypeError(f"{self.base_fn.__name__} takes {len(self.arg_names)} arguments")
        return dict(**dict(zip(self.arg_names, args, strict=False)), **kwargs)

    def _pruned(self, args: tuple[Any, ...], kwargs: Named) -> list[Config]:
        with self._lock:
            self.nargs: Named | None = self._named(args, {})
            try:
                pruned = self.prune_configs(kwargs)
            finally:
                self.nargs = None
        if self._constraints.depend_on_problems:
            arguments = self._named(args, kwargs)
            pruned = [
                each for each in pruned if self._constraints.allow_on(arguments, each.all_kwargs())
            ]
        if not pruned:
            raise Error(
                f"no config of {self.base_fn.__name__} is left for this call", "no_solution"
            )
        return list(pruned)

    def _chooser(self, place: Place) -> Chooser:
        if place.device not in self._choosers:
            self._choosers[place.device] = Chooser(self._definition, place.device)
        return self._choosers[place.device]

    def _take_up(
        self, key: tuple[object, ...], args: tuple[Any, ...], kwargs: Named
    ) -> tuple[Config, Named] | None:
        """The config for a key that has none for good. None leaves it to Triton."""
        workload.stop_if_recording(self, args, kwargs)
        if len(self.configs) == 1:
            return self._warm.setdefault(key, (self.configs[0], self.configs[0].all_kwargs()))
        with self._lock:
            if self._is_left_to_triton:
                return None
            try:
                return self._warm.get(key) or self._choose(key, args, kwargs)
            except _Unsupported as reason:
                if self._options.frozen:
                    raise Error(f"{self.base_fn.__name__} cannot be frozen: {reason}") from None
                warn(f"{self.base_fn.__name__} is left to Triton's autotuner: {reason}")
                self._is_left_to_triton = True
                return None

    def _choose(
        self, key: tuple[object, ...], args: tuple[Any, ...], kwargs: Named
    ) -> tuple[Config, Named]:
        start = time.monotonic()
        call = self.call_of(args, kwargs)
        configs = self._definition.configs
        if kwargs.get("warmup"):
            return configs[call.allowed[0]], configs[call.allowed[0]].all_kwargs()
        for name, value in call.arguments.items():
            if not _can_copy(value):
                raise _Unsupported(f"{name} is not one of PyTorch's tensors on a CPU or GPU")
        place = place_of(arrays_in(list(call.arguments.values())))
        may_time = not place.is_capturing()
        choice = self._chooser(place).choose(place, call, may_time)
        config = configs[choice.position]
        known = config, config.all_kwargs()
        if choice.is_final:
            self._warm[key] = known
        self._leave_traces(call.arguments, config, choice.times_us, time.monotonic() - start)
        if may_time and key not in self._seen:
            # As Triton does, before a key's first launch only.
            self._seen.add(key)
            self.pre_hook({**call.arguments, **known[1]}, reset_only=True)
        return known

    def _leave_traces(
        self, arguments: Named, config: Config, times_us: dict[int, float], seconds: float
    ) -> None:
        """Fills in the attributes that users of Triton's autotuner read."""
        types = [arguments.get(name) for name in self.arg_names]
        key = (
            *(arguments[name] for name in self._definition.keys if name in arguments),
            *(str(value.dtype) for value in types if value is not None and hasattr(value, "dtype")),
        )
        self.cache[key] = config
        self.bench_time = seconds
        self.configs_timings = {
            self._definition.configs[position]: [time_us / 1000] * 3
            for position, time_us in times_us.items()
        }
        if triton.knobs.autotuning.print:
            print(
                f"kernsel: {self.base_fn.__name__} with key {key} took {seconds:.3f} s and "
                f"{len(times_us)} timings to choose {config}"
            )


def _config_of(setting: Named) -> Config:
    options = {name: setting.pop(name) for name in _CONFIG_OPTIONS if name in setting}
    return Config(setting, **options)


def _can_copy(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_can_copy, value))
    tensors = [each for each in arrays_in(value) if is_tensor(each)]
    if not tensors:
        return not hasattr(value, "data_ptr")
    return all(tensor.device.type in ("cpu", "cuda") for tensor in tensors)


def _key_function(
    function: Callable[..., object], keys: Sequence[str], knobs: Iterable[str]
) -> Callable[..., tuple[object, ...]]:
    """Gives a launch's keys and types. Python binds arguments fastest, so it is made from source.

    That holds only the names of the kernel's parameters, which are identifiers.
    """
    names = list(inspect.signature(function).parameters)
    parts = [
        name if name in keys else f"_kernsel_getattr({name}, 'dtype', None)"
        for name in names
        if name not in knobs
    ]
    parameters = "".join(f"{name}=None, " for name in names)
    scope: Named = {"_kernsel_getattr": getattr}
    exec(
        f"def key({parameters}**_kernsel_rest): return ({''.join(f'{p}, ' for p in parts)})", scope
    )
    key: Callable[..., tuple[object, ...]] = scope["key"]
    key.__qualname__ = function.__name__  # For the message about a bad call.
    return key
