"""Compiles each public header with nothing but what it includes. usage: compile_headers.py COMPILER [FLAG...]

A header is public if docs/api.md names it. Those that a shipped application needs are compiled
without exceptions. To save time, one file holds a chain of headers, each of which includes the one before it anyway.
"""
import functools
import re
import subprocess
import sys
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include/kernsel"
WITH_EXCEPTIONS = ("results/", "measure/", "search/", "tune/", "cluster/", "learn/", "plan/", "formats/", "tensile/",
                   "workload/", "generate/", "vendor/")


@functools.cache
def included_by(header: str) -> frozenset[str]:
    # Not what is under a condition: a body, which includes its own header again, or another platform's.
    always = re.sub(r"^#if.*?^#endif", "", (HEADERS / header).read_text(), flags=re.MULTILINE | re.DOTALL)
    direct = re.findall(r"^#include <kernsel/(.+)>", always, re.MULTILINE)
    return frozenset(direct).union(*map(included_by, direct))


def chains():
    named = re.findall(r"(\w+/\w+\.hpp)", "".join(map(Path.read_text, HEADERS.parents[1].glob("docs/api*.md"))))
    left = sorted({name.removeprefix("kernsel/") for name in named}, key=lambda header: (-len(included_by(header)), header))
    while left:
        chain = [left[0]]
        for header in left:
            if header in included_by(chain[0]) and header.startswith(WITH_EXCEPTIONS) == chain[0].startswith(WITH_EXCEPTIONS):
                chain.insert(0, header)
        left = [header for header in left if header not in chain]
        yield chain


failed = False
for chain in chains():
    command = [*sys.argv[1:], "-std=c++17", "-fsyntax-only", "-x", "c++", "-I", HEADERS.parent, "-"]
    if not chain[0].startswith(WITH_EXCEPTIONS):
        command.append("-fno-exceptions")
    source = "".join(f"#include <kernsel/{header}>\n" for header in chain)
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    if re.search(r"fatal error: '?(hip/|hipblaslt/|rocblas/|cuda_|cublasLt|mpi\.h)", result.stderr) and result.stderr.count("error:") == 1:
        print(f"{chain[-1]}: skipped, since HIP, CUDA, MPI or a vendor's library is not installed")
    elif result.returncode != 0:
        print(source, result.stderr)
        failed = True
sys.exit(failed)
