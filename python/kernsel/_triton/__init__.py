"""`kernsel.autotune`. Triton is imported only when that is applied."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from kernsel import _native
from kernsel._bench import Tolerance
from kernsel._engine import Constraint
from kernsel._errors import Error
from kernsel._triton.options import Options

if TYPE_CHECKING:
    from kernsel._triton.kernel import Kernel


def autotune(
    configs: Sequence[Any] | Mapping[str, Iterable[object]],
    key: Sequence[str],
    prune_configs_by: Mapping[str, Any] | None = None,
    reset_to_zero: Sequence[str] | None = None,
    restore_value: Sequence[str] | None = None,
    pre_hook: Callable[..., object] | None = None,
    post_hook: Callable[..., object] | None = None,
    warmup: int | None = None,
    rep: int | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., object] | None = None,
    cache_results: bool = False,
    *,
    constraints: Iterable[Constraint] = (),
    budget: float = 10.0,
    tune_below_confidence: float = 0.97,
    frozen: bool = False,
    library: str | PathLike[str] | None = None,
    reference: Callable[[dict[str, Any]], object] | None = None,
    tolerance: Tolerance | None = None,
    check_outputs: bool = True,
) -> Callable[[Any], "Kernel"]:
    """Stands in for `triton.autotune`, and times a new shape only when it is unsure of it.

    kernsel times by its own rules and always keeps its results, so `warmup`, `rep`,
    `use_cuda_graph`, `do_bench` and `cache_results` change nothing.

    Args:
        configs: Triton's configs, or a list of values for each knob.
        constraints: Functions that take knobs and arguments by name, and must all hold.
        budget: The seconds for which one call may stall.
        tune_below_confidence: From 0, no shape is timed, to 1, every shape is.
        frozen: Never time, and write nothing.
        library: The file that the kernel's `tune` writes, and that picks are then taken from.
        reference: Takes the arguments as a dictionary, and writes the right outputs into them.
        tolerance: The relative and absolute error that floats may have.
        check_outputs: Turn this off if configs are meant to give different outputs.
    """
    if not budget >= 0:
        raise Error(f"budget is {budget}, and must be 0 seconds or more")
    if not 0 <= tune_below_confidence <= 1:
        raise Error(f"tune_below_confidence is {tune_below_confidence}, and must be from 0 to 1")
    options = Options(
        *_native.overruled(frozen, budget, tune_below_confidence),
        tuple(constraints),
        library,
        reference,
        tolerance,
        check_outputs,
    )

    def decorate(fn: Any) -> "Kernel":
        from kernsel._triton.kernel import Kernel

        return Kernel(
            fn,
            configs,
            options,
            key=key,
            prune_configs_by=prune_configs_by,
            reset_to_zero=reset_to_zero,
            restore_value=restore_value,
            pre_hook=pre_hook,
            post_hook=post_hook,
            do_bench=do_bench,
        )

    return decorate
