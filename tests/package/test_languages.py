"""The examples for Make, Python and Fortran, and every call of the two modules, against a prefix that has been moved."""

import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from installed import Installed
from test_package import BUILD, run

HERE = Path(__file__).resolve().parent / "languages"
PYTHON = os.environ["SKUA_PYTHON"]
TWO_RANKS = [os.environ["SKUA_MPIEXEC"], "-n", "2"]
BRATU_MAXIMUM = 0.79711  # of the continuous problem at lambda = 6; the grid's differs by O(h^2)


class Languages(Installed):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.springs = cls.prefix.parent / "libsprings.so"
        run(cls.compile, "-O0", HERE / "springs.c", "-o", cls.springs)

    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(self.prefix / "share/doc/skua/examples/bratu", self.folder, dirs_exist_ok=True)

    def check_bratu(self, *command: str | Path) -> None:
        steps, maximum = re.findall(r"^(\d+) Newton steps, maximum (\S+)$", self.output(*command))[0]
        self.assertLessEqual(int(steps), 5)
        self.assertAlmostEqual(float(maximum), BRATU_MAXIMUM, delta=1e-4)

    def test_the_makefile_builds_the_c_example(self) -> None:
        self.output("make")
        self.check_bratu(*TWO_RANKS, "./bratu-c")

    def test_the_python_example_runs_with_and_without_skua_run(self) -> None:
        self.assertLessEqual(len((self.folder / "bratu.py").read_text().splitlines()), 25)
        self.check_bratu(*TWO_RANKS, "skua-run", PYTHON, "bratu.py")
        self.env["PYTHONPATH"] = self.output("skua-compile", "--python").strip()
        self.check_bratu(PYTHON, "bratu.py")
        self.assertEqual(len(list(self.folder.glob("cache/kernels/*.so"))), 1)

    def test_every_call_of_the_python_module(self) -> None:
        self.output(*TWO_RANKS, "skua-run", PYTHON, HERE / "calls.py", self.springs)

    def test_python_shares_the_core_that_another_skua_run_has_loaded(self) -> None:
        self.env["PYTHONPATH"] = self.output("skua-compile", "--python").strip()
        maps = self.output(BUILD / "skua-run", PYTHON, "-c", "import skua; print(open('/proc/self/maps').read())")
        self.assertEqual({Path(core).parent for core in re.findall(r"/.*/libskua-.*", maps)}, {BUILD.resolve()})

    def test_python_names_the_cores_if_none_suits_its_petsc(self) -> None:
        libraries = self.folder / "lib"
        shutil.copytree(self.prefix / "lib/skua/python", libraries / "skua/python")
        shutil.copy(self.prefix / "lib/libskua.so", libraries)
        self.write("lib/libskua-petsc9.9-other.so", "")
        self.env["PYTHONPATH"] = str(libraries / "skua/python")
        self.assertRegex(self.failure(PYTHON, "-c", "import skua"), r"(?s)ImportError: .*a core for petsc9\.9-other.*runs on petsc3")

    def test_the_fortran_example_and_every_call_of_the_module(self) -> None:
        self.output("make", "skua.o", "FFLAGS=-std=f2018 -Wall -Wextra -Werror")
        self.output("make", "bratu-fortran")
        self.check_bratu(*TWO_RANKS, "./bratu-fortran")

        shutil.copy(self.springs, self.folder)
        flags = shlex.split(self.output("skua-compile", "--cflags", "--libs"))
        self.output("mpif90", "-ffree-line-length-none", "-o", "calls", HERE / "calls.F90", "skua.o", *flags)
        result = subprocess.run(["./calls", "-malloc_dump"], capture_output=True, text=True, check=False, env=self.env, cwd=self.folder)
        self.assertEqual(result.stdout, "all agree\n", result.stderr)
        self.assertIn("#error from Fortran", result.stderr)


if __name__ == "__main__":
    unittest.main()
