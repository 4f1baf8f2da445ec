"""Where tuning runs: a device, with its stream and memory."""

import contextlib
import ctypes
import functools
import mmap
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kernsel import _native

Device = tuple[str, int, int]
"""A name such as `gfx942:304`, and the bytes of L2 and of LDS."""


class Place:
    """The host. The extension reads the attributes, and frees a block by taking it out."""

    def __init__(self) -> None:
        self.device: Device = _native.host_device()
        self.ordinal: int | None = None
        self.stream = 0
        self.blocks: dict[int, Any] = {}

    def gpu(self) -> tuple[int, str, list[str]] | None:
        return None

    def versions(self) -> tuple[str, str]:
        """Of the runtime and the compiler, to be stored with each time."""
        triton = sys.modules.get("triton")
        return (
            f"Python {platform.python_version()}",
            f"Triton {triton.__version__}" if triton else "",
        )

    def is_capturing(self) -> bool:
        return False

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Makes another thread's work go where the caller's does."""
        yield

    def zeros(self, size: int) -> tuple[int, Any]:
        """The address of new memory, and the object that keeps it."""
        block = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        return ctypes.addressof(ctypes.c_char.from_buffer(block)), block

    def allocate(self, size: int) -> int:
        """0 if there is no room."""
        try:
            address, block = self.zeros(size)
        except (OSError, RuntimeError):
            return 0
        self.blocks[address] = block
        return address

    def block_at(self, address: int) -> tuple[Any, int]:
        """The allocated block that holds an address, and how far into it that lies."""
        start = max(start for start in self.blocks if start <= address)
        return self.blocks[start], address - start


class Gpu(Place):
    """One of PyTorch's GPUs, which it calls `cuda` on AMD too, and its current stream."""

    def __init__(self, ordinal: int) -> None:
        import torch

        self._torch = torch
        self._stream = torch.cuda.current_stream(ordinal)
        self.device = _describe(ordinal)
        self.ordinal = ordinal
        self.stream = self._stream.cuda_stream
        self.blocks = {}

    def gpu(self) -> tuple[int, str, list[str]] | None:
        return self._stream.device_index, *_platform_files()

    def versions(self) -> tuple[str, str]:
        return f"PyTorch {self._torch.__version__}", super().versions()[1]

    def is_capturing(self) -> bool:
        return bool(self._torch.cuda.is_current_stream_capturing())

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with self._torch.cuda.device(self.ordinal), self._torch.cuda.stream(self._stream):
            yield

    def zeros(self, size: int) -> tuple[int, Any]:
        block = self._torch.zeros(size, dtype=self._torch.uint8, device=self._stream.device)
        return block.data_ptr(), block


def place_of(arrays: Iterable[Any]) -> Place:
    for array in arrays:
        if getattr(array, "is_cuda", False):
            return Gpu(array.device.index)
    return Place()


@functools.cache
def _describe(ordinal: int) -> Device:
    import torch

    facts = torch.cuda.get_device_properties(ordinal)
    if torch.version.hip:
        architecture, vendor = facts.gcnArchName.split(":")[0], 0x1002
    else:
        architecture, vendor = f"sm_{facts.major}{facts.minor}", 0x10DE
    slot = [getattr(facts, f"pci_{part}_id", -1) for part in ("domain", "bus", "device")]
    chip = _native.chip_in_slot(vendor, *slot)
    name = f"{architecture}:{facts.multi_processor_count}" + (f":{chip:#x}" if chip else "")
    lds_bytes = getattr(facts, "shared_memory_per_block_optin", 0) or 64 * 1024
    return name, facts.L2_cache_size, lds_bytes


@functools.cache
def _platform_files() -> tuple[str, list[str]]:
    """The very libraries that PyTorch uses, which often came with it, and not the system's."""
    import torch

    driver, compiler = (
        ("libamdhip64", "libhiprtc") if torch.version.hip else ("libcuda", "libnvrtc")
    )
    loaded = set(re.findall(r"/.*", Path("/proc/self/maps").read_text()))

    def files(stem: str) -> list[str]:
        return sorted(file for file in loaded if Path(file).name.startswith(f"{stem}.so"))

    major = (torch.version.hip or torch.version.cuda).split(".")[0]
    beside = Path(torch.__file__).parent / "lib" / f"{compiler}.so"
    compilers = [*files(compiler), str(beside), f"{compiler}.so.{major}", f"{compiler}.so"]
    return [*files(driver), f"{driver}.so"][0], compilers
