"""Rules that hold between the project's files. usage: check_sources.py layers|docs|links|api"""
import re
import sys
from pathlib import Path

from public_names import HEADERS, public_names

ROOT = Path(__file__).resolve().parents[2]
# The folders that each folder may include, besides itself and core. No wing includes a later one.
ARROWS = {
    # Select
    "core": "",
    "knobs": "",
    "model": "",
    "tree": "model",
    "gemm": "model tree",
    "policy": "knobs tree",
    "runtime": "knobs",
    "dispatch": "knobs tree policy runtime",
    "kernsel.hpp": "knobs tree policy runtime dispatch",
    # Tune
    "results": "knobs tree runtime",
    "measure": "knobs policy runtime results",
    "search": "knobs",
    "tune": "knobs tree policy runtime dispatch results measure search",
    "cluster": "results tune",
    "learn": "knobs model tree results",
    "plan": "knobs tree policy runtime dispatch results measure search tune cluster learn",
    # Exchange
    "formats": "knobs tree gemm policy results search",
    "tensile": "model tree gemm formats",
    "workload": "knobs gemm results formats plan",
    "generate": "knobs model tree gemm formats",
    "vendor": "knobs tree gemm runtime measure",
}
FORWARDER = re.compile(r"#pragma once\n#include <kernsel/.*>  // Where this header now lives.\n")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def layers():
    """A folder includes only the folders that it has arrows to, and nothing includes a forwarder."""
    texts = {header.relative_to(HEADERS): header.read_text() for header in HEADERS.rglob("*.h*")}
    forwarders = {place for place, text in texts.items() if FORWARDER.fullmatch(text)}
    for place in texts.keys() - forwarders:
        allowed = {"core", place.parts[0], *ARROWS[place.parts[0]].split()}
        for included in map(Path, re.findall(r"#include <kernsel/(.+?)>", texts[place])):
            if included.parts[0] not in allowed or included in forwarders:
                yield f"{place} includes {included}"


def docs():
    """Code in the docs is an excerpt of a file that the tests compile."""
    def squeezed(text):
        return "".join(text.split())

    sources = [squeezed(file.read_text()) for folder in ("tests", "examples") for file in (ROOT / folder).rglob("*")
               if file.suffix in (".c", ".cpp", ".hpp", ".hip", ".cu")]
    for page in PAGES:
        for code in re.findall(r"```(?:cpp|c)\n(.*?)```", page.read_text(), re.DOTALL):
            if not any(squeezed(code) in source for source in sources):
                yield f"{page.name}: no compiled file holds:\n{code}"


def links():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose):
            if not (page.parent / target).exists():
                yield f"{page.name} links to {target}, which does not exist"


def api():
    """What is public lies outside the detail folders, is listed in the reference, and is named by tests/api."""
    program = "".join(file.read_text() for file in ROOT.glob("tests/api/**/*pp"))
    pinned = set(re.findall(r"\w+", program))
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`]*`", "".join(map(Path.read_text, ROOT.glob("docs/api*.md")))))))
    if "detail" in pinned:
        yield "tests/api uses detail"
    # A body only defines what its header declares.
    for header in set(HEADERS.rglob("*.hpp")) - set(HEADERS.rglob("*_body.hpp")):
        for owner, name in public_names(header):
            place = f"{header.relative_to(HEADERS)}: {owner}::{name}"
            if "detail" in header.relative_to(HEADERS).parts:
                yield f"{place} is public, in a detail folder"
            elif name not in pinned:
                yield f"{place} is not in tests/api"
            elif not owner and name not in listed:
                yield f"{place} is not in docs/api.md"


faults = list({"layers": layers, "docs": docs, "links": links, "api": api}[sys.argv[1]]())
sys.exit("\n".join(faults) or 0)
