"""Compiles each public header alone. usage: compile_headers.py COMPILER [FLAG...]

A header is public if it opens the namespace kernsel itself, and not just kernsel::detail. Those that a shipped
application needs are compiled without exceptions.
"""
import re
import subprocess
import sys
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include/kernsel"
WITH_EXCEPTIONS = ("tune", "learn", "formats")

failed = False
for header in sorted(HEADERS.rglob("*.hpp")):
    text = header.read_text()
    place = header.relative_to(HEADERS)
    if not re.search(r"^namespace kernsel(::testing)? \{", text, re.MULTILINE) and "namespace" in text:
        continue
    command = [*sys.argv[1:], "-std=c++17", "-fsyntax-only", "-x", "c++", "-I", HEADERS.parent, "-"]
    if place.parts[0] not in WITH_EXCEPTIONS:
        command.append("-fno-exceptions")
    result = subprocess.run(command, input=f"#include <kernsel/{place}>\n", capture_output=True, text=True)
    if re.search(r"fatal error: '?(hip/|mpi\.h)", result.stderr):
        print(f"{place}: skipped, since HIP or MPI is not installed")
    elif result.returncode != 0:
        print(f"{place}:\n{result.stderr}")
        failed = True
sys.exit(failed)
