"""Runs unmodified petsc4py, FEniCSx and SLEPc scripts with and without skua-run. SKUA_PYTHON names an interpreter that has them."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples" / "python"
SCRIPTS = {
    "scipy": (EXAMPLES / "scipy_matrix.py", "-n", "30"),
    "poisson": (EXAMPLES / "poisson.py", "-n", "8", "-pc_type", "jacobi"),
    "elasticity": (EXAMPLES / "elasticity.py", "-n", "4", "-mg_levels_pc_type", "jacobi"),
    "slepc": (HERE / "eigenvalues.py",),
}
# Without a GPU, a library of the tests stands in for cuDSS.
CUDSS = ("-skua_cudss", os.environ["SKUA_FAKE_CUDSS"]) if os.environ["SKUA_FAKE_CUDSS"] else ()
# With the multigrid that each asks for, and the solver that has it.
MULTIGRID = {
    (EXAMPLES / "poisson.py", "-n", "8"): "solver (cg, skuamg for hypre)",
    (EXAMPLES / "elasticity.py", "-n", "4"): "solver (cg, skuamg for gamg)",
    (EXAMPLES / "stokes.py", "-n", "8"): "solver fieldsplit_u_ (preonly, skuamg for hypre)",
}


def run(script, *options, ranks=1, skua=True):
    launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
    wrapper = [os.environ["SKUA_RUN"]] if skua else []
    extra = ["-skua_view", "-skua_verify", "-skua_memory", "separate"] if skua else []
    command = [*launcher, *wrapper, os.environ["SKUA_PYTHON"], "-B", *SCRIPTS.get(script, script), *extra, *options]
    return subprocess.check_output(command, text=True, timeout=300)


def numbers(output):
    return [float(word) for word in re.findall(r"\d+\.?\d*", re.sub(r"(?m)^skua:.*$", "", output))]


def count(pattern, output):
    return sum(int(found) for found in re.findall(pattern, output))


def copies(output):
    return count(r"skua: to \w+: (\d+) copies", output)


class Clients(unittest.TestCase):
    def test_results_are_plain_petscs_and_every_multiply_is_on_the_device(self):
        for script in SCRIPTS:
            for ranks in (1, 2):
                with self.subTest(script=script, ranks=ranks):
                    expected, output = numbers(run(script, ranks=ranks, skua=False)), run(script, ranks=ranks)
                    self.assertGreater(len(expected), 1)
                    skip = int(script == "elasticity" and ranks > 1)  # the iterations follow the mesh's partition, which is random
                    for ours, theirs in zip(numbers(output)[skip:], expected[skip:], strict=True):
                        self.assertAlmostEqual(ours, theirs, delta=1 if theirs > 4 else 2e-8)  # iterations, or results
                    self.assertRegex(output, r"multiplies: [1-9]\d* on device, 0 on host")
                    self.assertNotIn("warning", output)

    def test_skuamg_stands_in_for_hypre_and_gamg_and_gives_their_results(self):
        for script, solver in MULTIGRID.items():
            expected = numbers(run(script, skua=False))
            for ranks, together in ((1, "1"), (2, "1"), (2, "2")):
                with self.subTest(script=script, ranks=ranks, together=together):
                    output = run(script, "-skua_substitute", "-skua_ranks_per_device", together, ranks=ranks)
                    self.assertGreater(len(expected), 1)
                    self.assertLessEqual(numbers(output)[0], 3 * expected[0])  # iterations
                    for ours, theirs in zip(numbers(output)[1:], expected[1:], strict=True):
                        self.assertAlmostEqual(ours, theirs, delta=2e-8)
                    self.assertIn(solver, output)
                    self.assertRegex(output, r"multiplies: [1-9]\d* on device, 0 on host")
                    self.assertNotRegex(output, "warning|fell back|on the host")

    def test_one_rank_copies_at_most_eight_times_a_solve_and_never_in_an_iteration(self):
        for script in ("scipy", "poisson", "slepc"):
            with self.subTest(script=script):
                output = run(script)
                solves = count(r"\(cg, jacobi\): (\d+) solves? of up to \d+ rows on the device\n", output)
                self.assertGreater(count(r"multiplies: (\d+) on device", output), 10 * solves)
                self.assertLessEqual(copies(output), 8 * solves)
        self.assertEqual(copies(run("poisson", "-ksp_max_it", "2")), copies(run("poisson")))

    def test_krylov_schur_restarts_as_slepc_does_and_its_copies_do_not_grow_with_them(self):
        direct = ("-st_ksp_type", "preonly", "-st_pc_type", "lu", *CUDSS)
        for options, ranks in (
            (("-st_type", "shift", "-eps_largest_real"), 1),
            (("-st_type", "shift", "-eps_largest_real", "-eps_non_hermitian"), 2),
            (("-st_type", "shift", "-eps_largest_real", "-mass"), 2),
            (("-mass", "-eps_ncv", "6", *direct), 1),
            (("-mass", "-eps_ncv", "6", *direct), 2),
        ):
            with self.subTest(options=options, ranks=ranks):
                words = ("slepc", *options, "-details", "-skua_ranks_per_device", "2")
                expected, output = run(*words, ranks=ranks, skua=False), run(*words, ranks=ranks)
                self.assertIn("right: True", expected)
                self.assertEqual(output.splitlines()[:2], expected.splitlines()[:2])
                self.assertIn("eigensolver (krylovschur): 1 solve of up to 527 rows on the device", output)
                self.assertEqual(copies(output), copies(run(*words, "-eps_tol", "1e-12", ranks=ranks)))

    def test_krylov_schur_with_a_shift_in_place_leaves_only_its_linear_solves_to_the_switch(self):
        words = ("slepc", "-st_matmode", "inplace", "-eps_target", "0.01")
        output = run(*words)
        self.assertEqual(numbers(output), numbers(run(*words, skua=False)))
        self.assertRegex(output, r"solver st_ .* on the device")

    def test_fenicsx_with_mumps_gives_its_result_with_cudss_in_that_place(self):
        words = ("poisson", "-ksp_type", "preonly", "-pc_type", "lu", "-pc_factor_mat_solver_type", "mumps")
        expected, output = run(*words, ranks=2, skua=False), run(*words, "-skua_substitute", *CUDSS, ranks=2)
        self.assertEqual(numbers(output), numbers(expected))
        self.assertRegex(output, r"\(preonly, lu\): 1 solve of up to \d+ rows on the device\n")

    def test_a_python_preconditioner_around_a_solve_adds_no_copies_to_an_iteration(self):
        script = (HERE / "python_preconditioner.py",)
        expected, output = run(script, skua=False), run(script)
        self.assertEqual(numbers(output), numbers(expected))
        self.assertRegex(output, r"\(cg, python\): 1 solve of up to \d+ rows on the device\n")
        self.assertEqual(copies(output), copies(run(script, "-ksp_max_it", "5")))


if __name__ == "__main__":
    unittest.main()
