"""Runs PETSc's KSP tutorial 45, unmodified and with PETSc's default preconditioners, on one rank."""

import os
import re
import subprocess
import unittest

TUTORIAL = os.environ.get("SKUA_TUTORIAL_45")
SCALARS = os.environ["SKUA_SCALARS"]
SCALAR_BYTES = int(re.sub(r"\D", "", SCALARS)) // 8
WAYS = ("-dm_vec_type skua -dm_mat_type aijskua", "-skua")
SIDE, COARSEST_SIDE = 33, 9
MULTIGRID = "-pc_type mg -pc_mg_levels 3"


def run(options, way=None):
    grid = f"-da_grid_x {SIDE} -da_grid_y {SIDE} -da_grid_z {SIDE}"
    skua = ["-dll_append", os.environ["SKUA_PLUGIN"], *f"{way} -skua_view -skua_memory separate".split()] if way else []
    return subprocess.check_output([TUTORIAL, *f"{grid} {options}".split(), *skua], text=True, timeout=120)


def bytes_an_iteration(options, way):
    def moved(iterations):
        output = run(f"{options} -ksp_rtol 1e-30 -ksp_max_it {iterations}", way)
        counts = re.findall(r"skua: to \w+: \d+ copies, (\d+) bytes", output)
        assert len(counts) == 2, output
        return sum(map(int, counts))

    return (moved(6) - moved(2)) / 4


@unittest.skipUnless(TUTORIAL, "the source of PETSc's KSP tutorial 45 is not installed")
class Tutorial(unittest.TestCase):
    def test_it_takes_plain_petscs_iterations_and_multiplies_on_the_device(self):
        for options in ("-ksp_converged_reason", f"-ksp_converged_reason {MULTIGRID}"):
            reason = run(options).splitlines()[0]
            self.assertIn("CONVERGED", reason)
            for way in WAYS:
                with self.subTest(options=options, way=way):
                    output = run(options, way)
                    ours = output.splitlines()[0]
                    if SCALARS == "real32":  # Skua's dot products round less than BLAS's, which spares GMRES some iterations
                        self.assertIn("CONVERGED", ours)
                        self.assertLessEqual(int(ours.split()[-1]), int(reason.split()[-1]))
                    else:
                        self.assertEqual(ours, reason)
                    self.assertRegex(output, r"multiplies: [1-9]\d* on device, 0 on host")

    @unittest.skipIf("complex" in SCALARS, "skuamg needs real scalars")
    def test_a_substitute_for_gamg_solves_as_skuamg_with_no_more_copies(self):
        cg = "-ksp_type cg -ksp_converged_reason -pc_type"
        expected, output = run(f"{cg} skuamg", "-skua"), run(f"{cg} gamg", "-skua_substitute")
        self.assertIn("CONVERGED", output)
        self.assertIn("(cg, skuamg for gamg): 1 solve of up to 35937 rows on the device\n", output)
        same = r"(?m)^(?:Linear solve|Residual|skua: to \w+:|skua: multiplies).*"
        self.assertEqual(len(re.findall(same, output)), 5)
        self.assertEqual(re.findall(same, output), re.findall(same, expected))

    def test_an_iteration_with_ilu_copies_nothing(self):
        for way in WAYS:
            self.assertEqual(bytes_an_iteration("", way), 0, way)

    def test_an_iteration_of_multigrid_copies_only_the_coarsest_b_and_x(self):
        for way in WAYS:
            vectors = bytes_an_iteration(f"{MULTIGRID} -skua_cudss none", way) / (SCALAR_BYTES * COARSEST_SIDE**3)
            self.assertIn(vectors, (2, 3), way)  # x may make the trip both ways


if __name__ == "__main__":
    unittest.main()
