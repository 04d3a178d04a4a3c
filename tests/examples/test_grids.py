"""Runs the examples of sparse grids."""

import subprocess
import unittest

from test_newton import EXAMPLES, run


class Examples(unittest.TestCase):
    def test_the_basis_is_all_that_is_printed(self):
        output = run(EXAMPLES / "grid_basis", "-rule localp -order 1 -dim 2 -depth 1 -x -0.25,0.5")
        self.assertEqual(output, "".join(f"{value:.15e}\n" for value in (1, 0, 0.5, 0.25, 0)))

    def test_a_point_with_too_few_coordinates_is_refused(self):
        result = subprocess.run([EXAMPLES / "grid_basis", "-dim", "2", "-x", "0.5"], capture_output=True, text=True, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("each of the 2 axes", result.stderr)

    def test_the_surrogates_error_falls_with_the_depth(self):
        for options, ranks in (("-skua_memory separate", 2), ("-skua_grid_rule clenshaw-curtis", 1)):
            errors = [float(line.split()[-1]) for line in run(EXAMPLES / "surrogate", f"-max_depth 4 {options}", ranks).splitlines()]
            self.assertEqual(errors, sorted(errors, reverse=True))
            self.assertLess(errors[4], errors[0] / 1000)


if __name__ == "__main__":
    unittest.main()
