"""Asks the real hipBLASLt and the kernsel command the same questions."""
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


class Pair:
    """`folder` is what `setup` made, and `kernsel` is the command."""

    def __init__(self, folder: str, kernsel: str):
        self.ask = Path(folder).resolve() / "ask"
        self.library = (Path(folder) / "library").resolve()
        self.kernsel = kernsel
        self._scratch = tempfile.TemporaryDirectory()
        self.scratch = Path(self._scratch.name)

    def queries(self, count: int, seed: int, *only: str) -> Path:
        path = self.scratch / "queries.csv"
        script = Path(__file__).with_name("queries.py")
        path.write_bytes(subprocess.check_output([sys.executable, script, str(count), str(seed), *only]))
        return path

    def _theirs(self, mode, library, device, top, queries, **variables) -> str:
        architecture, cus = device.split(":")
        environment = dict(os.environ, PEER_ARCH=architecture, PEER_CUS=cus,
                           HIPBLASLT_TENSILE_LIBPATH=str(library), **variables)
        with open(queries) as rows:
            return subprocess.check_output([self.ask, mode, str(top)], stdin=rows, env=environment, text=True)

    def _ours(self, library, device, top, queries, *flags) -> str:
        return subprocess.check_output(
            [self.kernsel, "select", library, queries, "--device", device, "--top", str(top), *flags], text=True)

    def their_times(self, library, device, top, queries) -> dict[str, float]:
        return _figures(self._theirs("time", library, device, top, queries))

    def our_times(self, library, device, top, queries) -> dict[str, float]:
        return _figures(self._ours(library, device, top, queries, "--time"))

    def their_answers(self, library, device, top, queries) -> list[tuple[list[tuple[int, int]], int]]:
        """For each query, (index, workspace) of each result, and how many came from the tree."""
        log = self.scratch / "log"
        log.unlink(missing_ok=True)
        text = self._theirs("answers", library, device, top, queries,
                            HIPBLASLT_LOG_MASK="16", HIPBLASLT_LOG_FILE=str(log))
        counts = re.findall(r"get_heuristic\] returnAlgoCount=(\d+)", log.read_text())
        return [(list(zip(map(int, row["indices"].split()), map(int, row["workspaces"].split()))), int(count))
                for row, count in zip(csv.DictReader(io.StringIO(text)), counts, strict=True)]

    def our_answers(self, library, device, top, queries, *flags) -> list[list[dict]]:
        rows = json.loads(self._ours(library, device, top, queries, "--format", "json", *flags))
        return [row["solutions"] for row in rows]


def _figures(lines: str) -> dict[str, float]:
    """The clock's own cost is taken off each query's time."""
    figures = {name: float(value) for name, value in map(str.split, lines.splitlines())}
    return {name: value - figures["clock_ns"] if "_problem_" in name else value for name, value in figures.items()}
