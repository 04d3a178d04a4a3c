"""Runs calls.py, which has the tests of the Python module's grids, on one rank and on two."""

import os
import shlex
import subprocess
import unittest
from pathlib import Path

CALLS = [os.environ["SKUA_RUN"], os.environ["SKUA_PYTHON"], "-B", Path(__file__).with_name("calls.py"), "-skua_memory", "separate"]


class Python(unittest.TestCase):
    def test_every_call(self):
        for launcher in ([], [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", "2"]):
            result = subprocess.run([*launcher, *CALLS], capture_output=True, text=True, timeout=300, check=False)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, r"Ran [1-9]\d* tests")


if __name__ == "__main__":
    unittest.main()
