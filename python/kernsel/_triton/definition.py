"""A kernel and its configs, in kernsel's terms."""

import inspect
import numbers
from collections.abc import Iterable
from typing import Any

from triton.runtime.autotuner import Heuristics

from kernsel._copies import arrays_in, is_tensor
from kernsel._engine import Named, Problem, describe, digest, stable_text
from kernsel._triton.options import Options
from kernsel._triton.source import Source


class Definition:
    """It is made at the first launch, by which time all that the kernel uses is defined."""

    def __init__(self, kernel: Any, options: Options) -> None:
        self.kernel = kernel
        self.options = options
        self.name: str = kernel.base_fn.__name__
        self.configs = list(kernel.configs)
        self.settings: list[Named] = [config.all_kwargs() for config in self.configs]
        self.keys = [name for name in dict.fromkeys(kernel.keys) if name in kernel.arg_names]

        source = Source(kernel.base_fn)
        read, written = source.accesses()
        self.written = written | {*kernel.reset_to_zero, *kernel.restore_value}
        self.blank = (written - read) | {*kernel.reset_to_zero}
        parameters = inspect.signature(kernel.base_fn).parameters
        self._specialized = {
            name for name, each in parameters.items() if "constexpr" not in str(each.annotation)
        }

        fields: list[tuple[str, list[str] | None]] = [(name, None) for name in self.keys]
        described = describe(self.name, 0, [*fields, ("argument_types", [])], self.settings)
        version = digest(source.fingerprint(), described, options.tolerance, options.check_outputs)
        self.description = described._replace(version=version)
        self.engine = self.description.engine()

    def problem(self, arguments: Named) -> Problem:
        """The keys that are sizes, and then one kind for the other keys and all the types."""
        sizes = []
        kind = []
        for name in self.keys:
            value = arguments.get(name)
            is_size = isinstance(value, numbers.Integral) and not isinstance(value, bool)
            if is_size and 0 <= int(arguments[name]) < 2**63:
                sizes.append(int(arguments[name]))
            else:
                sizes.append(0)
                kind.append((name, "" if is_tensor(value) else stable_text(value)))
        for name in self.kernel.arg_names:
            value = arguments.get(name)
            typed: Iterable[Any] = [value] if hasattr(value, "dtype") else arrays_in(value)
            kind += [(name, str(each.dtype)) for each in typed]
        return (*sizes, digest(kind))

    def variant(self, arguments: Named, position: int) -> int:
        """Two launches of a config that agree in this use the same machine code."""
        given = {**arguments, **self.settings[position]}
        layer = self.kernel.fn
        while isinstance(layer, Heuristics):
            for name, heuristic in layer.values.items():
                given[name] = heuristic(dict(given))
            layer = layer.fn
        del given["grid"]
        return digest(
            [
                (name, _specialization(value) if name in self._specialized else stable_text(value))
                for name, value in sorted(given.items())
            ]
        )


def _specialization(value: Any) -> object:
    """What Triton's compiler is told of an argument that is no constant."""
    if isinstance(value, tuple):
        return [_specialization(item) for item in value]
    if type(value) is int:
        return value == 1, value % 16 == 0, value.bit_length() > 31
    tensors = [(str(each.dtype), each.data_ptr() % 16 == 0) for each in arrays_in(value)]
    return type(value).__name__, tensors
