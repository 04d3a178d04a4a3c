"""Gives each example a size that cannot be run, which it must refuse with what that needs and what there is."""

import os
import shlex
import subprocess
import unittest

from test_newton import EXAMPLES, SINGLE

HOST_GB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 1e9
MEMORY = r"needs? [\d.]+ GB of memory( on each rank)?, and there is [\d.]+ GB"
EITHER = rf"({MEMORY}|32-bit indices)"  # with 64-bit indices, it is the memory that runs out


class Sizes(unittest.TestCase):
    def assert_refuses(self, command, cause, ranks=1, possible_from_gb=float("inf")):
        """A host with `possible_from_gb` of memory might run the command, so it is not tried there."""
        with self.subTest(command, ranks=ranks):
            if possible_from_gb <= HOST_GB:
                self.skipTest("this host may have the memory")
            launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
            program, *options = command.split()
            result = subprocess.run([*launcher, EXAMPLES / program, *options], capture_output=True, text=True, timeout=300, check=False)
            self.assertNotEqual(result.returncode, 0)
            self.assertEqual(result.stdout.partition("\n=====")[0], "")  # MPICH prints a banner there when a rank aborts
            self.assertRegex(result.stderr, cause)

    def test_a_count_of_samples_that_overflows_is_refused(self):
        self.assert_refuses("surrogate -samples 1073741825 -parameters 4 -max_depth 1", EITHER, possible_from_gb=68)
        self.assert_refuses("surrogate -samples 1073741825 -parameters 4096 -max_depth 1", EITHER, ranks=2)

    def test_an_option_that_no_index_can_hold_is_not_cut_down(self):
        for start in ("surrogate -samples", "elasticity -n", "grid_basis -depth", "solve -grid"):
            self.assert_refuses(f"{start} {2**64 + 2**32}", r"1\.84467\d+e\+19 is beyond this PETSc's \d\d-bit indices")

    def test_a_surrogate_too_deep_is_refused_before_the_first_depth(self):
        self.assert_refuses("surrogate -max_depth 28 -parameters 8", f"nodes in dimension 8.*{EITHER}")

    def test_a_mesh_beyond_the_memory_is_refused(self):
        needed, least = (r"\d{3}\.\d", 300) if SINGLE else (r"626\.8", 626)
        self.assert_refuses("elasticity -n 400", f"-n 400 needs {needed} GB of memory, and there is", ranks=2, possible_from_gb=least)
        self.assert_refuses("cavity -da_refine 15", f"98305 x 98305 points {MEMORY}")
        self.assert_refuses("reaction -da_refine 14", f"524288 x 524288 points {MEMORY}")

    def test_an_impossible_sparse_grid_is_refused(self):
        self.assert_refuses("grid_basis -dim 1 -depth 29", rf"5\.369e\+08 nodes in dimension 1.*{MEMORY}", possible_from_gb=45)
        self.assert_refuses("grid_basis -dim 2000000000 -depth 0", f"in dimension 2000000000.*{EITHER}", possible_from_gb=160)
        self.assert_refuses("grid_basis -rule gauss-legendre -dim 3 -depth 500", f"terms in dimension 3.*{EITHER}")


if __name__ == "__main__":
    unittest.main()
