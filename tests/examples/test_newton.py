"""Runs the examples that are written as residuals."""

import os
import re
import shlex
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(os.environ["SKUA_EXAMPLES"])
TUTORIAL = os.environ.get("SKUA_TUTORIAL_19")
SINGLE = os.environ["SKUA_SCALARS"] == "real32"


def run(program, options, ranks=1):
    launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
    return subprocess.check_output([*launcher, str(program), *options.split()], text=True, timeout=300)


def device_multiplies(output):
    """The count in the report of -skua_view, which must show none on the host."""
    match = re.search(r"skua: multiplies: (\d+) on device, 0 on host", output)
    assert match, output
    return int(match[1])


def flow(program, options, ranks):
    """What the program prints, its number of Newton steps, and the solution in natural order."""
    with tempfile.TemporaryDirectory() as folder:
        output = run(program, f"{options} -snes_view_solution binary:{folder}/u", ranks)
        data = Path(folder, "u").read_bytes()
    form = f">{4 * 25 * 25}{'f' if SINGLE else 'd'}"
    return output, int(re.search(r"SNES iterations = (\d+)", output)[1]), struct.unpack(form, data[-struct.calcsize(form) :])


class Examples(unittest.TestCase):
    @unittest.skipUnless(TUTORIAL, "the source of PETSc's SNES tutorial 19 is not installed")
    def test_the_cavity_reaches_the_tutorials_solution_in_no_more_steps(self):
        tolerances = "-snes_rtol 1e-5 -ksp_rtol 1e-4" if SINGLE else "-snes_rtol 1e-12 -ksp_rtol 1e-9"
        options = f"-da_refine 3 -lidvelocity 10 -grashof 100 -prandtl 0.7 {tolerances} -pc_type mg -ksp_type fgmres"
        for ranks in (1, 4):
            _, their_steps, theirs = flow(TUTORIAL, options, ranks)
            output, steps, ours = flow(EXAMPLES / "cavity", f"{options} -skua_memory separate -skua_view", ranks)
            self.assertGreater(device_multiplies(output), steps)
            self.assertLessEqual(steps, their_steps)
            self.assertGreater(max(theirs), 10)
            self.assertLess(max(abs(a - b) for a, b in zip(ours, theirs, strict=True)), 1e-2 if SINGLE else 1e-8)

    def test_the_cavity_writes_a_vtk_file(self):
        with tempfile.TemporaryDirectory() as folder:
            run(EXAMPLES / "cavity", f"-da_refine 1 -snes_view_solution vtk:{folder}/cavity.vts")
            self.assertIn(b"temperature", Path(folder, "cavity.vts").read_bytes())

    def test_the_twisted_cube_sags_alike_on_any_ranks_and_types(self):
        runs = (("-skua_memory separate", 1), ("-skua_memory separate", 2), ("-vec_type standard", 1))
        outputs = [run(EXAMPLES / "elasticity", f"-n 4 -snes_rtol 1e-11 -skua_view {options}", ranks) for options, ranks in runs]
        sags = [float(re.match(r"CONVERGED\w+ in [2-6] Newton steps; largest sag (\S+)\n", output)[1]) for output in outputs]
        for output in outputs[:2]:
            self.assertGreater(device_multiplies(output), 0)
        self.assertGreater(sags[0], 0.005)
        self.assertLess(max(sags) - min(sags), 1e-7)

    def test_the_sensitivity_equals_a_difference_of_two_runs(self):
        def result(rate, ranks=1):
            options = f"-rate {rate} -snes_rtol 1e-12 -pc_type mg -pc_mg_levels 2 -skua_memory separate"
            words = run(EXAMPLES / "reaction", options, ranks).split()
            return float(words[1]), float(words[3])

        difference = (result(4.001)[0] - result(3.999)[0]) / 0.002
        self.assertGreater(difference, 0.01)
        self.assertAlmostEqual(result(4, ranks=2)[1], difference, delta=1e-4 if SINGLE else 1e-7)

    def test_the_conductivity_is_recovered_with_a_gradient_of_second_order(self):
        for ranks in (1, 2):
            output = run(EXAMPLES / "inverse", "-n 12 -skua_memory separate", ranks)
            if not SINGLE:  # whose rounding hides the remainder
                self.assertAlmostEqual(float(re.search(r"of order (\S+)", output)[1]), 2, delta=0.02)
            self.assertLess(float(re.search(r"CONVERGED\w+ in \d+ steps; relative error (\S+)", output)[1]), 0.15 if SINGLE else 0.1)

    def test_the_hyperelastic_benchmark_solves_one_problem_both_ways(self):
        options = "-dm_plex_box_faces 2,2,2 -degree 2 -repeats 1 -solve -snes_rtol 1e-10"
        outputs = [run(os.environ["SKUA_BENCH_PLEX"], f"{options} {way}") for way in ("", "-by_petsc -pc_type lu")]
        ours, theirs = ([float(x) for x in re.findall(r"norm (\S+)", output)] for output in outputs)
        self.assertEqual(len(ours), 3)
        for a, b in zip(ours, theirs, strict=True):
            self.assertAlmostEqual(a / b, 1, delta=1e-5 if SINGLE else 1e-7)


if __name__ == "__main__":
    unittest.main()
