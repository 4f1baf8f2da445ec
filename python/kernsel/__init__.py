"""Picks the best kernel for each problem and device."""

# Two copies of SQLite in one process would break each other's locks, so Python's own comes first.
import contextlib

with contextlib.suppress(ImportError):
    import sqlite3  # noqa: F401

from kernsel._callables import tune
from kernsel._engine import Report
from kernsel._errors import Error, TuningWarning
from kernsel._learning import Learned, learn
from kernsel._native import Library, Pick, load
from kernsel._native import version as __version__
from kernsel._store import Measurement, Store
from kernsel._triton import autotune

__all__ = [
    "Error",
    "Learned",
    "Library",
    "Measurement",
    "Pick",
    "Report",
    "Store",
    "TuningWarning",
    "__version__",
    "autotune",
    "learn",
    "load",
    "tune",
]
