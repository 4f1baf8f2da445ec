"""Rules that hold between the project's files. usage: check_sources.py layers|docs|links"""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["core", "knobs", "tree", "gemm", "policy", "runtime", "dispatch", "tune", "learn", "formats"]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def layers():
    """A folder includes only itself and the folders before it."""
    headers = ROOT / "include/kernsel"
    for header in headers.rglob("*.h*"):
        place = header.relative_to(headers)
        layer = "dispatch" if place.name == "kernsel.hpp" else place.parts[0]
        for included in re.findall(r"#include <kernsel/(\w+)/", header.read_text()):
            if LAYERS.index(included) > LAYERS.index(layer):
                yield f"{place} includes {included}/"


def docs():
    """Code in the docs is an excerpt of a file that the tests compile."""
    def squeezed(text):
        return "".join(text.split())

    sources = [squeezed(file.read_text()) for folder in ("tests", "examples") for file in (ROOT / folder).rglob("*")
               if file.suffix in (".c", ".cpp", ".hpp", ".hip")]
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


faults = list({"layers": layers, "docs": docs, "links": links}[sys.argv[1]]())
sys.exit("\n".join(faults) or 0)
