"""Runs the example `solve` as a user would.

SKUA_SOLVE     the program
SKUA_MPIEXEC   the MPI launcher with its flags
SKUA_SCALARS   real64, real32 or complex128
SKUA_MATRICES  optional: a folder of Matrix Market files with a reference.tsv
"""

import csv
import gzip
import itertools
import math
import os
import random
import re
import shlex
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

MATRICES = Path(os.environ["SKUA_MATRICES"]) if os.environ.get("SKUA_MATRICES") else None
COMPLEX, SINGLE = (os.environ["SKUA_SCALARS"] == name for name in ("complex128", "real32"))
ROUNDING, RTOL = (1e-4, 1e-4) if SINGLE else (1e-12, 1e-8)
HANG_SECONDS = 300
MATRIX_CLASS, VECTOR_CLASS = 1211216, 1211214

SUMMARY = re.compile(r"rows (\d+) cols (\d+) nonzeros (\d+) frobenius (\S+) norm_Ax (\S+)")
OUTCOME = re.compile(r"^iterations (\d+) reason (\w+) residual (\S+) seconds [\d.]+$", re.MULTILINE)

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
# Entries are (row, column, value), counted from 1.
SQUARE = [(1, 1, 4.0), (1, 3, -1.5), (2, 2, 5.0), (3, 1, 0.25), (3, 3, 6.0), (3, 4, 0.0), (4, 2, 2.0), (4, 4, 7.0)]
LOWER = [(1, 1, 4), (2, 1, -1), (2, 2, 5), (3, 1, 2), (3, 2, 3), (3, 3, 9)]
STRICTLY_LOWER = [(i, j, v) for i, j, v in LOWER if i != j]


def solve(*arguments, ranks=1):
    launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, os.environ["SKUA_SOLVE"], *map(str, arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=HANG_SECONDS, check=False)


def both_triangles(entries, sign=1):
    return entries + [(j, i, sign * v) for i, j, v in entries if i != j]


def coordinate(rows, cols, entries, kind="real general"):
    lines = [f"{i} {j}" if "pattern" in kind else f"{i} {j} {v!r}" for i, j, v in entries]
    return "\n".join([f"%%MatrixMarket matrix coordinate {kind}", f"{rows} {cols} {len(entries)}", *lines, ""])


def array(rows, cols, entries, kind):
    values = [repr(v) for _, _, v in sorted(entries, key=lambda entry: (entry[1], entry[0]))]
    return "\n".join([f"%%MatrixMarket matrix array {kind}", f"{rows} {cols}", *values, ""])


def pack(integers, values=(), index="i"):
    parts = [part for v in values for part in ((v.real, v.imag) if COMPLEX else (v,))]
    return struct.pack(f">{len(integers)}{index}{len(parts)}{'f' if SINGLE else 'd'}", *integers, *parts)


def petsc_binary(rows, cols, entries, index="i"):
    entries = sorted(entries)
    lengths = [sum(i == row for i, _, _ in entries) for row in range(1, rows + 1)]
    columns = [j - 1 for _, j, _ in entries]
    return pack([MATRIX_CLASS, rows, cols, len(entries), *lengths, *columns], [v for _, _, v in entries], index)


def plain_summary(rows, cols, entries):
    matrix, y = {}, [0.0] * rows
    for i, j, v in entries:
        matrix[i, j] = matrix.get((i, j), 0.0) + v
        y[i - 1] += v * math.cos(j)
    return rows, cols, len(matrix), math.hypot(*map(abs, matrix.values())), math.hypot(*map(abs, y))


def diffusion_entries(n):
    def number(point):
        return point[0] + n * (point[1] - 1) + n * n * (point[2] - 1)

    for point in itertools.product(range(1, n + 1), repeat=3):
        for axis, side in itertools.product(range(3), (-1, 1)):
            neighbour = [p + side * (d == axis) for d, p in enumerate(point)]
            face = [(point[d] + neighbour[d]) / 2 / (n + 1) for d in range(3)]
            k = 10 ** math.prod(math.sin(2 * math.pi * x) for x in face)
            yield number(point), number(point), k
            if 1 <= neighbour[axis] <= n:
                yield number(point), number(neighbour), -k


class SolveCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, content):
        # The name never gives the format away.
        path = self.folder / "100% matrix.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def outcome(self, run):
        self.assertEqual(run.returncode, 0, run.stderr)
        match = OUTCOME.search(run.stdout)
        self.assertTrue(match, run.stdout)
        return int(match[1]), match[2], float(match[3])

    def assert_summary(self, run, expected):
        self.outcome(run)
        match = SUMMARY.fullmatch(run.stdout.splitlines()[0])
        self.assertTrue(match, run.stdout)
        self.assertEqual(tuple(map(int, match.groups()[:3])), expected[:3])
        self.assertAlmostEqual(float(match[4]), expected[3], delta=ROUNDING * expected[3])
        self.assertAlmostEqual(float(match[5]), expected[4], delta=ROUNDING * expected[4])

    def assert_reads(self, content, rows, cols, entries, ranks=1):
        run = solve(self.write(content), "-ksp_max_it", 20, ranks=ranks)
        self.assert_summary(run, plain_summary(rows, cols, entries))
        return run

    def assert_one_line(self, run, start, cause, ranks=1):
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertNotIn("rows", run.stdout)
        self.assertNotIn("PETSC ERROR", run.stderr)
        # A launcher may add its own notice of the exit status.
        lines = [line for line in run.stderr.splitlines() if ranks == 1 or line.startswith(start)]
        self.assertEqual(len(lines), 1, run.stderr)
        self.assertRegex(lines[0], f"^{re.escape(start)}.*{cause}")

    def assert_refuses(self, content, line, cause, ranks=1):
        with self.subTest(cause=cause):
            path = content if isinstance(content, Path) else self.write(content)
            self.assert_one_line(solve(path, ranks=ranks), f"{path}:", rf"(?<=:){line}: .*{cause}", ranks)


class MatrixMarket(SolveCase):
    def test_symmetric_and_hermitian_entries_are_completed_from_either_triangle(self):
        upper = [(j, i, v) for i, j, v in LOWER]
        self.assert_reads(coordinate(3, 3, LOWER, "integer symmetric"), 3, 3, both_triangles(LOWER), ranks=2)
        self.assert_reads(coordinate(3, 3, upper, "double hermitian"), 3, 3, both_triangles(LOWER))

    def test_skew_symmetric_entries_are_completed_with_the_opposite_sign(self):
        self.assert_reads(coordinate(3, 3, STRICTLY_LOWER, "real skew-symmetric"), 3, 3, both_triangles(STRICTLY_LOWER, -1))

    @unittest.skipUnless(COMPLEX, "this PETSc is real")
    def test_complex_entries_are_completed_with_or_without_their_conjugates(self):
        lower = [(i, j, complex(v, i - j)) for i, j, v in LOWER]
        lines = "3 3 6\n" + "".join(f"{i} {j} {v.real} {v.imag}\n" for i, j, v in lower)
        banner = "%%MatrixMarket matrix coordinate complex "
        self.assert_reads(f"{banner}symmetric\n{lines}", 3, 3, both_triangles(lower), ranks=2)
        self.assert_reads(f"{banner}hermitian\n{lines}", 3, 3, lower + [(j, i, v.conjugate()) for i, j, v in lower if i != j])
        self.assert_reads(petsc_binary(3, 3, lower), 3, 3, lower)
        self.assert_refuses(f"{banner}hermitian\n1 1 1\n1 1 1 2\n", 3, "real diagonal")
        self.assert_refuses(f"{banner}general\n1 1 1\n1 1 1\n", 3, "imaginary part is missing")

    def test_pattern_entries_are_one(self):
        self.assert_reads(coordinate(3, 3, LOWER, "pattern symmetric"), 3, 3, both_triangles([(i, j, 1) for i, j, _ in LOWER]))

    def test_arrays_are_read_by_columns(self):
        wide = [(i, j, i * i - 2.5 * j) for i in (1, 2) for j in (1, 2, 3)]
        self.assert_reads(array(2, 3, wide, "real general"), 2, 3, wide)
        self.assert_reads(array(3, 3, LOWER, "integer symmetric"), 3, 3, both_triangles(LOWER))
        self.assert_reads(array(3, 3, STRICTLY_LOWER, "real skew-symmetric"), 3, 3, both_triangles(STRICTLY_LOWER, -1))

    def test_gzipped_unsorted_duplicates_are_summed_across_ranks(self):
        generator = random.Random(1)
        entries = [(generator.randint(1, 101), generator.randint(1, 70), generator.uniform(-1, 1)) for _ in range(9000)]
        self.assert_reads(gzip.compress(coordinate(101, 70, entries).encode()), 101, 70, entries, ranks=3)

    def test_bom_crlf_case_tabs_blank_lines_and_long_comments_change_nothing(self):
        banner, *lines = coordinate(4, 4, SQUARE).swapcase().replace(" ", " \t").splitlines()
        text = "\ufeff" + "\r\n \r\n\t".join([banner, "%" + "é" * 200000, *lines[:3], "% between", lines[3] + " % after", *lines[4:]])
        self.assert_reads(text, 4, 4, SQUARE)

    def test_a_lone_cr_ends_a_line(self):
        self.assert_reads(coordinate(4, 4, SQUARE).replace("\n", "\r"), 4, 4, SQUARE)

    def test_c_and_fortran_numbers_are_read(self):
        numbers = {"1.5D+01": 15, "-25d-1": -2.5, "+.5": 0.5, "3.": 3, "1E1": 10, "1e-999": 0}
        numbers |= {"0.12345678901234567890D1": 1.234567890123457, "0." + "0" * 99 + "7+100": 7, "2" + "0" * 100 + ".-100": 2}
        text = f"%%MatrixMarket matrix array real general\n1 {len(numbers)}\n" + "\n".join(numbers)
        self.assert_reads(text, 1, len(numbers), [(1, j, v) for j, v in enumerate(numbers.values(), 1)])

    def test_there_may_be_more_ranks_than_rows(self):
        self.assert_reads(coordinate(1, 1, [(1, 1, 2.0)]), 1, 1, [(1, 1, 2.0)], ranks=3)

    def test_a_matrix_without_entries_has_residual_zero(self):
        self.assertEqual(self.outcome(self.assert_reads(coordinate(3, 3, []), 3, 3, [], ranks=2))[2], 0)


class PetscBinary(SolveCase):
    def test_what_petsc_writes_is_read(self):
        path = self.folder / "written"
        self.outcome(solve(self.write(coordinate(4, 4, SQUARE)), "-ksp_view_mat", f"binary:{path}"))
        self.assert_summary(solve(path, ranks=3), plain_summary(4, 4, SQUARE))

    def test_either_index_width_is_read_and_a_following_vector_is_ignored(self):
        self.assert_reads(petsc_binary(4, 5, SQUARE) + pack([VECTOR_CLASS, 4], [1] * 4), 4, 5, SQUARE)
        self.assert_reads(gzip.compress(petsc_binary(4, 5, SQUARE, "q")), 4, 5, SQUARE)

    def test_a_dense_matrix_is_read_by_rows(self):
        entries = [(i, j, i * i - 2.5 * j) for i in (1, 2) for j in (1, 2, 3)]
        self.assert_reads(pack([MATRIX_CLASS, 2, 3, -1], [v for _, _, v in entries]), 2, 3, entries)

    def test_a_truncated_file_is_refused(self):
        cut = petsc_binary(4, 4, SQUARE)[:-3]
        self.assert_refuses(cut, 0, f"truncated.*values, .*at byte {len(cut)}")
        self.assert_refuses(pack([MATRIX_CLASS, 100000, 100000, 1000000, 7]), 0, "truncated.*row lengths")

    def test_a_corrupt_file_is_refused(self):
        self.assert_refuses(pack([MATRIX_CLASS, -2, 2, 0]), 0, "impossible size")
        self.assert_refuses(pack([MATRIX_CLASS, 2, 2, 1, -1, 2, 0], [1]), 0, "row length -1 at byte 16")
        self.assert_refuses(pack([MATRIX_CLASS, 2, 2, 2, 1, 0, 0, 1], [1, 1]), 0, "row lengths add up to 1")
        self.assert_refuses(petsc_binary(4, 3, SQUARE), 0, "column index 3 .*out of range")
        self.assert_refuses(petsc_binary(1, 1, [(1, 1, math.nan)]), 0, "not finite")

    def test_a_vector_or_a_matrix_of_wider_scalars_is_refused(self):
        self.assert_refuses(pack([VECTOR_CLASS, 1], [1]), 0, "not a matrix")
        self.assert_refuses(pack([MATRIX_CLASS, 1, 1, 1, 1, 0], [1, 2]), 0, "higher precision" if COMPLEX else "complex")


class BadFiles(SolveCase):
    def test_a_file_that_cannot_be_read_is_refused(self):
        self.assert_refuses(self.folder / "absent", 0, "cannot open")
        self.assert_refuses(self.folder, 0, "cannot read")
        self.assert_refuses("", 1, "empty")

    def test_another_format_is_refused(self):
        self.assert_refuses("2 2 1\n1 1 1\n", 1, "banner")
        self.assert_refuses(coordinate(4, 4, SQUARE).encode("utf-16"), 0, "UTF-16")
        self.assert_refuses(coordinate(4, 4, SQUARE, "real triangular"), 1, "unknown symmetry 'triangular'")

    @unittest.skipIf(COMPLEX, "this PETSc is complex")
    def test_a_complex_field_is_refused(self):
        self.assert_refuses("%%MatrixMarket matrix coordinate complex hermitian\n1 1 1\n1 1 1 0\n", 1, "complex")

    def test_a_truncated_file_is_refused(self):
        self.assert_refuses(GENERAL + "% only a comment\n", 2, "truncated.*size line")
        self.assert_refuses(GENERAL + "9000 9000 9000000\n1 1 1\n2 2 1\n", 4, "truncated.*2 of 9000000")
        self.assert_refuses(GENERAL + "2 2 2\n1 1 1\n2 2", 4, "truncated.*value")

    def test_damaged_gzip_is_refused(self):
        packed = gzip.compress(coordinate(4, 4, SQUARE).encode())
        self.assert_refuses(packed[:-4], 10, "gzip stream ends early")
        self.assert_refuses(packed[:-8] + bytes(8), r"\d+", "gzip stream is corrupt")

    def test_an_index_out_of_range_is_refused_once_on_any_number_of_ranks(self):
        self.assert_refuses(GENERAL + "% note\r\n\r\n2 3 2\r\n1 3 1\r\n3 1 1\r\n", 6, r"row index 3 is out of range 1\.\.2", ranks=3)
        self.assert_refuses(GENERAL + "2 2 1\n1 0 1\n", 3, "column index 0 is out of range")
        self.assert_refuses(GENERAL + f"2 2 1\n{2**64 + 1} 1 1\n", 3, "row index .* is out of range")

    def test_an_impossible_size_is_refused(self):
        self.assert_refuses(GENERAL + "2 -2 0\n", 2, "impossible size.*negative")
        self.assert_refuses(GENERAL + f"{10**20} 2 1\n1 1 1\n", 2, "impossible size.*indices")
        self.assert_refuses(GENERAL + f"{10**15} {10**15} 1\n1 1 1\n", 2, "impossible size.*(indices|memory)")
        self.assert_refuses(coordinate(3, 4, LOWER, "real symmetric"), 2, "must be square")

    def test_junk_is_refused(self):
        self.assert_refuses(GENERAL + "2 2 1\n1.5 1 1\n", 3, "'1.5' is not an integer")
        self.assert_refuses(GENERAL + "2 2 1\n1 1 1,5\n", 3, "'1,5' is not a .*number")
        self.assert_refuses(GENERAL + "2 2 1\n1 1 1\0\0\n", 3, r"'1\?\?' is not a .*number")
        self.assert_refuses(GENERAL + "2 2 1\n1 1 1 2\n", 3, "unexpected '2'")
        self.assert_refuses(GENERAL + "2 2 1\n1 1 1\n\n2 2 1\n", 5, "more entries than the 1")

    def test_values_that_are_not_finite_are_refused(self):
        self.assert_refuses(GENERAL + "2 2 1\n1 1 NaN\n", 3, "'NaN' is not a finite")
        self.assert_refuses(GENERAL + "2 2 1\n1 1 1D999\n", 3, "'1D999' overflows")
        self.assert_refuses(GENERAL + "2 2 2\n" + f"2 1 {3e38 if SINGLE else 1e308}\n" * 2, 0, "row 2, column 1 overflows")

    def test_a_skew_symmetric_diagonal_is_refused(self):
        self.assert_refuses(coordinate(3, 3, LOWER, "real skew-symmetric"), 3, "diagonal")


class CommandLine(SolveCase):
    def test_without_a_matrix_the_usage_is_an_error(self):
        self.assert_one_line(solve(), "usage: ", "FILE")

    def test_help_lists_the_solver_options(self):
        run = solve("-help")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("-grid N", run.stdout)
        self.assertIn("-ksp_type", run.stdout)

    def test_the_grid_is_the_diffusion_stencil_and_cg_solves_it(self):
        run = solve("-grid", 5, "-ksp_type", "cg", "-ksp_rtol", RTOL / 100, ranks=2)
        self.assert_summary(run, plain_summary(125, 125, diffusion_entries(5)))
        self.assertLess(self.outcome(run)[2], RTOL)

    def test_an_impossible_grid_is_refused(self):
        self.assert_one_line(solve("-grid", 0), "-grid 0: ", "positive")
        self.assert_one_line(solve("-grid", 100000), "-grid 100000: ", "impossible size")

    def test_the_residual_is_the_true_one_and_not_converging_is_no_error(self):
        # One Jacobi step from zero gives y = b / diagonal.
        b = [sum(v * math.cos(j) for i, j, v in SQUARE if i == row) for row in range(1, 5)]
        y = [b[i - 1] / v for i, j, v in SQUARE if i == j]
        r = [b[row - 1] - sum(v * y[j - 1] for i, j, v in SQUARE if i == row) for row in range(1, 5)]
        run = solve(self.write(coordinate(4, 4, SQUARE)), "-ksp_type", "richardson", "-ksp_max_it", 1, "-ksp_monitor")
        iterations, reason, residual = self.outcome(run)
        self.assertEqual((iterations, reason), (1, "DIVERGED_ITS"))
        self.assertAlmostEqual(residual, math.hypot(*r) / math.hypot(*b), delta=1e-6)

    def test_a_rectangular_matrix_gets_lsqr(self):
        run = solve(self.write(coordinate(6, 4, [*SQUARE, (6, 1, 1.0)])), "-ksp_view", ranks=2)
        self.assertIn("type: lsqr", run.stdout)
        self.assertLess(self.outcome(run)[2], 1e-5)


class Collection(SolveCase):
    @classmethod
    def setUpClass(cls):
        if not MATRICES or not (MATRICES / "reference.tsv").is_file():
            raise unittest.SkipTest("SKUA_MATRICES does not name a folder with a reference.tsv")

    def test_matrices_match_the_reference_unless_this_petsc_cannot_hold_them(self):
        with (MATRICES / "reference.tsv").open() as table:
            references = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(references)
        for number, reference in enumerate(references):
            path = MATRICES / reference["file"]
            with self.subTest(path.name), path.open() as file:
                if "complex" in file.readline() and not COMPLEX:
                    self.assert_refuses(path, 1, "complex")
                    continue
                sizes = (int(reference[key]) for key in ("rows", "cols", "nnz"))
                expected = (*sizes, float(reference["frobenius"]), float(reference["norm2_Ax"]))
                self.assert_summary(solve(path, "-ksp_max_it", 1, ranks=1 + number % 3), expected)

    def test_solvers_converge_as_with_plain_petsc_and_multiply_on_the_device(self):
        for (name, ksp), ranks in itertools.product([("bcsstk18.mtx", "cg"), ("orsirr_1.mtx", "gmres")], [1, 2]):
            with self.subTest(name, ranks=ranks):
                arguments = [MATRICES / name, "-ksp_type", ksp, "-pc_type", "jacobi", "-ksp_rtol", RTOL]
                expected, _, _ = self.outcome(solve(*arguments, "-mat_type", "aij", ranks=ranks))
                run = solve(*arguments, "-skua_view", ranks=ranks)
                iterations, reason, _ = self.outcome(run)
                self.assertEqual(reason, "CONVERGED_RTOL")
                self.assertAlmostEqual(iterations, expected, delta=0.1 * expected)
                multiplies = re.search(r"skua: multiplies: (\d+) on device, 0 on host", run.stdout)
                self.assertTrue(multiplies, run.stdout)
                self.assertGreaterEqual(int(multiplies[1]), iterations)


if __name__ == "__main__":
    unittest.main(verbosity=2)
