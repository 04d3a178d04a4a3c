"""Runs the examples of sparse grids."""

import math
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from test_newton import EXAMPLES, SINGLE, run

PYTHON = os.environ.get("SKUA_PYTHON")
STUDY = Path(__file__).resolve().parents[2] / "examples/python/study.py"


def numbers(text):
    return [float(word) for word in re.findall(r"-?\d[\d.e+-]*", text)]


class Examples(unittest.TestCase):
    def test_the_basis_is_all_that_is_printed(self):
        output = run(EXAMPLES / "grid_basis", "-rule localp -order 1 -dim 2 -depth 1 -x -0.25,0.5")
        self.assertEqual(output, "".join(f"{value:.15e}\n" for value in (1, 0, 0.5, 0.25, 0)))

    def test_the_weights_are_printed_in_full(self):
        lines = run(EXAMPLES / "grid_basis", "-rule gauss-hermite -dim 1 -depth 1 -weights").splitlines()
        self.assertRegex(lines[0], r"^-7\.\d{16}e-01 8\.\d{16}e-01$")
        for line, node in zip(lines, (-math.sqrt(0.5), math.sqrt(0.5)), strict=True):
            self.assertLess(math.dist(numbers(line), (node, math.sqrt(math.pi) / 2)), 1e-7 if SINGLE else 1e-15)

    def study(self, program, options, ranks):
        """What it prints. The plot must have a dot for each place where the first two parameters have a node."""
        with tempfile.TemporaryDirectory() as folder:
            output = run(program, f"{options} -save {folder}/grid -plot {folder}/nodes.svg", ranks)
            self.assertEqual(Path(folder, "grid").read_bytes()[:8], b"SKUAGRID")
            dots = {(dot.get("cx"), dot.get("cy")) for dot in ElementTree.parse(f"{folder}/nodes.svg").iterfind("{*}circle")}
        return output, dots

    def test_a_study_of_one_parameter_has_the_mean_of_its_closed_form(self):
        """With k symmetric, u(1/2) is the integral of (1/2 - x) / k over half the rod, and the mean of 1 / k is sinh(s) / s."""
        output, _ = self.study(EXAMPLES / "study", f"-parameters 1 -tolerance {1e-3 if SINGLE else 1e-6}", 1)
        sines = {x: math.sin(math.pi * x) for x in ((cell + 0.5) / 200 for cell in range(100))}
        mean, _, first, total = numbers(output.partition("u(1/2)")[2].replace("p1", ""))
        self.assertAlmostEqual(mean, sum((0.5 - x) * math.sinh(s) / s for x, s in sines.items()) / 200, delta=1e-3 if SINGLE else 1e-6)
        self.assertEqual((first, total), (1, 1))

    def test_the_study_is_the_same_in_c_and_in_python(self):
        output, dots = self.study(EXAMPLES / "study", "-skua_memory separate", 2)
        self.assertRegex(output, r"(?s)^step 0: .*step 2: .* 0 more\n.*p3: ")
        self.assertGreater(len(dots), 20)
        if not PYTHON:
            self.skipTest("there is no SKUA_PYTHON")
        self.assertEqual(self.study(os.environ["SKUA_RUN"], f"{PYTHON} -B {STUDY}", 1), (output, dots))

    def test_a_point_with_too_few_coordinates_is_refused(self):
        result = subprocess.run([EXAMPLES / "grid_basis", "-dim", "2", "-x", "0.5"], capture_output=True, text=True, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("each of the 2 axes", result.stderr)

    def test_the_surrogates_error_falls_with_the_depth(self):
        for options, ranks in (("-skua_memory separate", 2), ("-skua_grid_rule clenshaw-curtis", 1)):
            errors = [float(line.split()[-1]) for line in run(EXAMPLES / "surrogate", f"-max_depth 4 {options}", ranks).splitlines()]
            falling = errors[:4] if SINGLE else errors  # the rod's own rounding is then reached
            self.assertEqual(falling, sorted(falling, reverse=True))
            self.assertLess(errors[4], errors[0] / (100 if SINGLE else 1000))


if __name__ == "__main__":
    unittest.main()
