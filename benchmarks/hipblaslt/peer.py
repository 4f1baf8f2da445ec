"""Asks the real hipBLASLt or rocBLAS and the kernsel command the same questions."""
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Solution = dict[str, Any]
Figures = dict[str, float]


@dataclass(frozen=True)
class Device:
    """What the stand-in HIP runtime reports."""

    name: str
    clocks: str = "1700:1600"
    l2_mib: int = 8
    lds_kib: int = 64

    def variables(self) -> dict[str, str]:
        architecture, cus = self.name.split(":")
        core, memory = self.clocks.split(":")
        return {"PEER_ARCH": architecture, "PEER_CUS": cus, "PEER_CORE_MHZ": core, "PEER_MEMORY_MHZ": memory,
                "PEER_L2_BYTES": str(self.l2_mib << 20), "PEER_LDS_BYTES": str(self.lds_kib << 10),
                "PEER_APU": str(int(self.name == "gfx942:228"))}

    def flags(self) -> list[str]:
        return ["--device", self.name, "--clocks", self.clocks, "--l2-bytes", str(self.l2_mib << 20),
                "--lds-bytes", str(self.lds_kib << 10)]


class Pair:
    """`folder` is what `setup` made, and `kernsel` is the command."""

    def __init__(self, folder: str, kernsel: str):
        self.folder = Path(folder).resolve()
        self.library = (self.folder / "library").resolve()
        self.rocblas_library = (self.folder / "rocblas-library").resolve()
        self.kernsel = kernsel
        self._scratch = tempfile.TemporaryDirectory()
        self.scratch = Path(self._scratch.name)

    def queries(self, count: int, seed: int, *only: str) -> Path:
        path = self.scratch / "queries.csv"
        script = Path(__file__).with_name("queries.py")
        path.write_bytes(subprocess.check_output([sys.executable, script, str(count), str(seed), *only]))
        return path

    def _run(self, command: list[str], device: Device, queries: Path, **variables: str) -> str:
        with open(queries) as rows:
            return subprocess.check_output([self.folder / command[0], *command[1:]], stdin=rows, text=True,
                                           env={**os.environ, **device.variables(), **variables},
                                           stderr=subprocess.DEVNULL)

    def hipblaslt(self, mode: str, library: Path, device: Device, top: int, queries: Path, **variables: str) -> str:
        return self._run(["ask", mode, str(top)], device, queries, HIPBLASLT_TENSILE_LIBPATH=str(library), **variables)

    def rocblas(self, mode: str, device: Device, queries: Path) -> str:
        return self._run(["ask_rocblas", mode], device, queries)

    def select(self, library: Path, device: Device, top: int, queries: Path, *flags: str) -> str:
        command = [self.kernsel, "select", str(library), str(queries), *device.flags(), "--top", str(top), *flags]
        run = subprocess.run(command, text=True, capture_output=True, check=False)
        if run.returncode != 0:
            sys.exit(run.stderr)
        return run.stdout

    def hipblaslt_answers(self, library: Path, device: Device, top: int,
                          queries: Path) -> list[tuple[list[tuple[int, int]], int]]:
        """For each query, (index, workspace) of each result, and how many came from the tree."""
        log = self.scratch / "log"
        log.unlink(missing_ok=True)
        text = self.hipblaslt("answers", library, device, top, queries,
                              HIPBLASLT_LOG_MASK="16", HIPBLASLT_LOG_FILE=str(log))
        counts = re.findall(r"get_heuristic\] returnAlgoCount=(\d+)", log.read_text())
        return [(list(zip(map(int, row["indices"].split()), map(int, row["workspaces"].split()))), int(count))
                for row, count in zip(csv.DictReader(io.StringIO(text)), counts, strict=True)]

    def our_answers(self, library: Path, device: Device, top: int, queries: Path, *flags: str) -> list[list[Solution]]:
        return [row["solutions"] for row in json.loads(self.select(library, device, top, queries, "--format", "json", *flags))]


def figures(lines: str) -> Figures:
    """What a timed run prints, with the clock's own cost taken off each query's time."""
    read = {name: float(value) for name, value in map(str.split, lines.splitlines())}
    return {name: value - read["clock_ns"] if "_problem_" in name else value for name, value in read.items()}


def write_rows(path: Path, rows: list[dict[str, Any]]) -> Path:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path
