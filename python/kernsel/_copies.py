"""Arguments whose arrays are replaced, so that tuning leaves the caller's own alone."""

import copy
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from kernsel._bench import AddBuffer, Tolerance
from kernsel._places import Place

# Any other type is compared byte by byte.
_DATA_TYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8",
    "float8_e5m2": "bf8",
    "float8_e4m3fnuz": "f8_fnuz",
    "float8_e5m2fnuz": "bf8_fnuz",
    "complex64": "c32",
    "complex128": "c64",
    "int64": "i64",
    "int32": "i32",
}
# Kernels are compiled for a pointer's alignment, so a copy keeps it.
_ALIGNMENT = 16


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_array(value: object) -> bool:
    return is_tensor(value) or _is_instance(value, "numpy", "ndarray")


def arrays_in(value: Any) -> Iterator[Any]:
    """Also those in tuples and lists, and under Triton's descriptors and wrappers."""
    if is_array(value):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from arrays_in(item)
    elif is_tensor(getattr(value, "base", None)):
        yield value.base


def replace_arrays(value: Any, replace: Callable[[Any], Any]) -> Any:
    if is_array(value):
        return replace(value)
    if isinstance(value, tuple | list):
        items = [replace_arrays(item, replace) for item in value]
        return getattr(value, "_make", type(value))(items)
    if is_tensor(getattr(value, "base", None)):
        value = copy.copy(value)
        value.base = replace(value.base)
    return value


def _layout(array: Any) -> tuple[int, int, Iterable[int]]:
    """Its address, and the bytes of an element and of each stride."""
    if is_tensor(array):
        width = array.element_size()
        return array.data_ptr(), width, [width * stride for stride in array.stride()]
    return array.ctypes.data, array.itemsize, array.strides


@dataclass
class _Span:
    """The memory of arrays that overlap, whose copies must overlap in the same way."""

    start: int
    end: int
    arrays: list[Any]


def _spans(arrays: Iterable[Any]) -> list[_Span]:
    apart = []
    for array in arrays:
        if 0 in array.shape:
            continue
        address, width, strides = _layout(array)
        reaches = [(size - 1) * stride for size, stride in zip(array.shape, strides, strict=True)]
        start = address + sum(reach for reach in reaches if reach < 0)
        end = address + sum(reach for reach in reaches if reach > 0) + width
        apart.append(_Span(start, end, [array]))
    merged: list[_Span] = []
    for span in sorted(apart, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1].end = max(merged[-1].end, span.end)
            merged[-1].arrays += span.arrays
        else:
            merged.append(span)
    return merged


def _view(array: Any, block: Any, offset: int) -> Any:
    """An array like this one, in other memory."""
    if not is_tensor(array):
        return sys.modules["numpy"].ndarray(array.shape, array.dtype, block, offset, array.strides)
    torch = sys.modules["torch"]
    if not is_tensor(block):
        block = torch.frombuffer(block, dtype=torch.uint8)
    view = torch.empty(0, dtype=array.dtype, device=block.device)
    return view.set_(
        block.untyped_storage(), offset // array.element_size(), array.shape, array.stride()
    )


@dataclass
class Copier:
    """Moves arrays into the tuner's buffers."""

    place: Place
    add: AddBuffer
    tolerance: Tolerance | None

    def copy(self, values: Any, written: Any, blank: Any = ()) -> Any:
        """`values` with copies of the arrays in `written`, and of all that overlap those.

        The arrays in `blank` start as zeros, so a right answer left in them can hide nothing.
        """
        written_ids = set(map(id, arrays_in(written)))
        blank_ids = set(map(id, arrays_in(blank)))
        copies = {}
        for span in _spans(arrays_in(values)):
            ids = set(map(id, span.arrays))
            if ids & written_ids:
                copies.update(self._copy_span(span, is_blank=ids <= blank_ids))
        return replace_arrays(values, lambda array: copies.get(id(array), array))

    def _copy_span(self, span: _Span, is_blank: bool) -> dict[int, Any]:
        start = span.start - span.start % _ALIGNMENT
        size = span.end - start
        types = {_DATA_TYPES.get(str(array.dtype).removeprefix("torch.")) for array in span.arrays}
        width = _layout(span.arrays[0])[1]
        data_type = types.pop() if len(types) == 1 and size % width == 0 else None
        source, _kept = self.place.zeros(size) if is_blank else (start, None)
        is_exact = data_type is None or data_type.startswith("i")
        address = self.add(
            data_type or "i8",
            size // width if data_type else size,
            source,
            None if is_exact else self.tolerance,
        )
        block, offset = self.place.block_at(address)
        return {
            id(array): _view(array, block, offset + _layout(array)[0] - start)
            for array in span.arrays
        }
