"""What projects outside get from kernsel's CMake package.

usage: check_cmake.py BUILD_DIR Compiled|Kernels
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNSEL_BUILD = sys.argv.pop(1)


class Project(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.work)
        self.build = self.work / "build"
        self.run_program("cmake", "--install", KERNSEL_BUILD, "--prefix", self.work / "prefix")

    def run_program(self, *command: str | Path, succeeds: bool = True) -> str:
        path = f"{self.work}:{os.environ['PATH']}"
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            env=os.environ | {"PATH": path},
        )
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return done.stdout

    def configure(self, project: str, *options: str) -> str:
        return self.run_program(
            "cmake",
            "-S",
            HERE / project,
            "-B",
            self.build,
            "-G",
            "Ninja",
            f"-DCMAKE_PREFIX_PATH={self.work}/prefix",
            *options,
        )

    def commands(self) -> str:
        return self.run_program("ninja", "-C", self.build, "-t", "commands", "all")


class Compiled(Project):
    def test_takes_only_what_is_linked(self) -> None:
        self.configure("compiled", "-DCMAKE_CXX_COMPILER=clang++")
        self.assertNotRegex((self.build / "CMakeCache.txt").read_text(), r"\n(MPI|CUDA)")
        commands = self.commands()
        self.assertEqual(
            set(re.findall(r"kernsel_(\w+)_bodies\.dir", commands)), {"kernsel", "json"}
        )
        self.assertNotRegex(commands, r"libcsv|libyaml|libsqlite|-l(csv|yaml|sqlite)")
        self.assertIn(
            '"kernsel::json;kernsel::compiled"', (self.build / "exported.cmake").read_text()
        )

        self.run_program("ninja", "-C", self.build, "-j1")
        self.assertEqual(self.run_program(self.build / "consumer"), "wave[width=4] (nearest)\n")
        self.assertIn(
            "link_kernsel_compiled_to_every_target_or_to_none",
            self.run_program("ninja", "-C", self.build, "mixed", succeeds=False),
        )


class Kernels(Project):
    def pretend_gpus(self, listing: str) -> None:
        for name in "amdgpu-arch", "rocm_agent_enumerator":
            (self.work / name).write_text(f"#!/bin/sh\necho '{listing}'\n")
            (self.work / name).chmod(0o755)

    def command(self) -> list[str]:
        return next(line for line in self.commands().splitlines() if " -x hip " in line).split()

    def architectures(self) -> list[str]:
        return re.findall(r"--offload-arch=(\S+)", " ".join(self.command()))

    def test_architectures_are_named_or_the_machines_or_warned_about(self) -> None:
        self.pretend_gpus("gfx000")
        self.assertIn("No GPU architecture is named", self.configure("kernels"))
        self.pretend_gpus("gfx000\ngfx1100\ngfx1100")
        self.assertNotIn("Warning", self.configure("kernels"))
        self.assertEqual(self.architectures(), ["gfx1100"])
        # Each goes ahead of those before it.
        for variable, named in (
            ("GPU_TARGETS", "gfx908;gfx90a:xnack-"),
            ("CMAKE_HIP_ARCHITECTURES", "gfx942"),
            ("KERNSEL_HIP_ARCHITECTURES", "gfx950"),
        ):
            self.configure("kernels", f"-D{variable}={named}")
            self.assertEqual(self.architectures(), named.split(";"))

    def test_kernels_are_compiled_as_the_rest_of_the_target_is(self) -> None:
        self.configure(
            "kernels",
            "-DGPU_TARGETS=gfx90a",
            "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
            "-DCMAKE_CXX_COMPILER_LAUNCHER=/usr/bin/env",
        )
        command = self.command()
        self.assertLessEqual(
            {"/usr/bin/env", "-g", "-DNDEBUG", "-ffast-math", "-DKERNSEL_DETAIL_COMPILED"},
            set(command),
        )
        self.assertEqual([word for word in command if word.startswith("-O")][-1], "-O2")
        self.assertNotIn("-fno-gnu-unique", command)


unittest.main()
