"""skua-run, and what the switch tells its user."""

import os
import re
import shlex
import signal
import subprocess
import sys
import unittest

RUN, SOLVER, PLUGIN = (os.environ[name] for name in ("SKUA_RUN", "SKUA_SOLVER", "SKUA_PLUGIN"))
CG = ["-ksp_type", "cg", "-pc_type", "jacobi"]
SEPARATE = ["-skua_memory", "separate"]
COMPLEX, SINGLE = (os.environ["SKUA_SCALARS"] == name for name in ("complex128", "real32"))
MULTIGRID = "gamg" if COMPLEX else "skuamg"


def run(*words, ranks=1, options=None):
    launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
    env = os.environ | ({"PETSC_OPTIONS": options} if options else {})
    return subprocess.run([*launcher, RUN, *words], capture_output=True, text=True, timeout=120, check=False, env=env)


def python(code, *words, **settings):
    return run(sys.executable, "-c", code, *words, **settings)


class Launcher(unittest.TestCase):
    def test_arguments_pass_through(self):
        words = ["a b", "", "--help", "$HOME", "*"]
        self.assertEqual(python("import sys; print(sys.argv[1:])", *words).stdout, f"{words}\n")

    def test_the_exit_status_and_signals_pass_through(self):
        self.assertEqual(python("raise SystemExit(42)").returncode, 42)
        with subprocess.Popen([RUN, sys.executable, "-uc", "import time; print(); time.sleep(60)"], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            child.terminate()
            self.assertEqual(child.wait(), -signal.SIGTERM)

    def test_the_users_options_are_kept_and_win(self):
        self.assertIn("on the device", run(SOLVER, *SEPARATE, options="-skua_view -ksp_type cg -pc_type jacobi").stdout)
        self.assertIn("0 on device", run(SOLVER, *SEPARATE, *CG, options="-skua 0 -skua_view").stdout)

    def test_the_users_libraries_are_kept_and_the_plugin_is_named_once(self):
        show = "import os; print(os.environ['PETSC_OPTIONS'])"
        plugin = os.path.realpath(PLUGIN)
        self.assertEqual(shlex.split(python(show, options='-dll_append "/a b/libx.so"').stdout)[-1], f"/a b/libx.so,{plugin}")
        self.assertEqual(run(RUN, sys.executable, "-c", show).stdout.count(plugin), 1)

    def test_mistakes_get_a_message_and_the_shells_status(self):
        mistakes = (((), 125, "--help"), (("-n", "2"), 125, "no such option"), (("/no/such",), 127, "/no/such"), (("/",), 126, "/"))
        for words, status, text in mistakes:
            result = run(*words)
            self.assertEqual(result.returncode, status)
            self.assertIn(text, result.stderr)

    def test_help_and_version(self):
        self.assertIn("--check", run("--help").stdout)
        self.assertRegex(run("--version").stdout, r"^skua-run \d+\.\d+\.\d+\n$")

    def test_the_check_reports_and_fails_if_the_device_is_not_used(self):
        result = run("--check")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"(?s)PETSc: .*3\.\d+.*MPI: .*Back end: Kokkos.*device \d+ of \d+.*on the device.*: ok")
        self.assertNotEqual(run("--check", "-skua", "0").returncode, 0)


class Report(unittest.TestCase):
    def solve(self, *options, **settings):
        result = run(SOLVER, *options, **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def warnings(self, *options, **settings):
        return [line for line in self.solve(*options, **settings).stderr.splitlines() if line.startswith("skua:")]

    def test_a_solve_on_the_device_prints_nothing_more(self):
        for ranks in (1, 2):
            ours = self.solve(*CG, *SEPARATE, "-ksp_view", "-malloc_dump", ranks=ranks)
            self.assertEqual(ours.stdout, self.solve(*CG, "-skua", "0", "-ksp_view", ranks=ranks).stdout)
            self.assertNotRegex(ours.stderr, "skua|bytes")

    def test_the_view_says_what_ran_where_and_what_would_move_it(self):
        for options, line in (
            ([*CG, *SEPARATE], "solver (cg, jacobi): 2 solves of up to 100 rows on the device\n"),
            (CG, "on the host: it has fewer than 10000 rows a rank; try -skua_min_rows 0\n"),
            ([*CG, "-skua_min_rows", "100"], "on the device\n"),
            (["-pc_type", "eisenstat", *SEPARATE], f"on the host: eisenstat runs on the host; try -skua_override -pc_type {MULTIGRID}\n"),
            (SEPARATE, "(gmres, ilu): 2 solves of up to 100 rows on the host: ilu has too little parallelism"),
            (["-pc_type", "sor", *SEPARATE], "on the host: sor has too little parallelism"),
            (["-pc_factor_levels", "1", *SEPARATE], "on the host: ilu has too little parallelism"),
            (["-pc_type", "lu", "-skua_cudss", "none", *SEPARATE], "lu is a direct solve on the host"),
            (["-pc_type", "bjacobi", "-sub_pc_type", "kaczmarz", *SEPARATE], "on the host; try -skua_override -sub_pc_type jacobi\n"),
            (["-pc_type", "gamg", "-mg_levels_pc_type", "jacobi", *SEPARATE], "solver mg_levels_1_ (chebyshev, jacobi): "),
            (["-pc_type", "kaczmarz", "-convert", "-skua", "0"], "on the device, but kaczmarz runs on the host"),
            ([*CG, "-skua", "0"], "on the host: its vectors or its matrix are not of Skua's types; try -skua\n"),
        ):
            with self.subTest(options=options):
                self.assertIn(line, self.solve(*options, "-skua_view").stdout)

    def test_each_suggestion_is_given_once_and_moves_a_solver_that_is_set_in_code(self):
        cudss = ["-skua_cudss", os.environ["SKUA_FAKE_CUDSS"]] if os.environ["SKUA_FAKE_CUDSS"] else []
        for code, options, ranks, limit in (
            ("cg jacobi", [], 1, 1e-3),
            ("cg jacobi", ["-skua", "0", *SEPARATE], 1, 1e-3),
            ("ibcgs jacobi", SEPARATE, 1, 1e-3),
            ("gmres kaczmarz", SEPARATE, 1, 1e-3),
            ("gmres ilu", SEPARATE, 1, 1e-3),
            ("preonly svd", SEPARATE, 1, 1e-8),
            ("preonly redundant", ["-skua_cudss", "none", *SEPARATE], 2, 1e-8),
            ("preonly lu mumps", [*cudss, *SEPARATE], 2, 1e-13),
            ("gmres hypre", SEPARATE, 1, 1e-3),
            ("gmres bjacobi kaczmarz", SEPARATE, 2, 1e-3),
            ("gmres bjacobi shared", ["-sub_pc_type", "jacobi", *SEPARATE], 2, 1e-3),
            ("cg icc filled", ["-n", "3", "-format", "baij", *SEPARATE], 1, 1e-3),
        ):
            if (COMPLEX and re.search("ibcgs|hypre", code)) or (SINGLE and re.search("mumps|hypre", code)):
                continue  # PETSc lacks them
            with self.subTest(code=code):
                words = ["-n", "400", "-code", code, "-skua_ranks_per_device", "1", *options, "-skua_view"]
                advice = re.findall(r"; try (.*)", self.solve(*words, ranks=ranks).stdout)
                self.assertEqual(len(set(advice)), len(advice))
                followed = self.solve(*words, *advice[0].split(), ranks=ranks).stdout
                self.assertRegex(followed, r"skua: solver \(.*\): 2 solves of up to \d+ rows on the device\n")
                self.assertLess(float(re.search(r"residual (.*)", followed)[1]), max(limit, 1e-3) if SINGLE else limit)

    def test_a_direct_solve_in_a_block_gets_one_suggestion_which_keeps_it_accurate(self):
        output = self.solve("-pc_type", "bjacobi", "-sub_pc_type", "svd", *SEPARATE, "-skua_view").stdout
        advice = f"-skua_override -sub_ksp_type gmres -sub_ksp_rtol {1e-5 if SINGLE else 1e-10} -sub_pc_type {MULTIGRID}"
        self.assertEqual(re.findall(r"; try (.*)", output), [advice])

    def test_the_view_times_each_solver_and_suggests_nothing_for_a_coarsest_level(self):
        gamg = ["-n", "20000", "-ksp_type", "cg", "-pc_type", "gamg", "-mg_levels_pc_type", "jacobi", "-skua_cudss", "none"]
        output = self.solve(*gamg, *SEPARATE, "-skua_view").stdout
        solves, set_ups = re.search(r"\(cg, gamg\): .*\nskua:   (\S+) s in its solves, and (\S+) s in set-ups\n", output).groups()
        self.assertGreater(float(solves), 0)
        self.assertGreater(float(set_ups), 0)
        self.assertEqual(re.findall(r"; try (.*)", output), [] if COMPLEX else ["-skua_substitute"])

    def test_a_library_that_is_not_cudss_is_refused_by_name(self):
        for path, text in (("/no/such/libcudss.so", "-skua_cudss: /no/such/libcudss.so"), ("libm.so.6", "libm.so.6 is not version 1")):
            result = run(SOLVER, "-pc_type", "lu", "-skua_cudss", path, *SEPARATE)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(text, result.stderr)

    @unittest.skipIf(COMPLEX, "skuamg needs real scalars")
    def test_the_view_suggests_substitution_and_says_what_became_of_it(self):
        gamg = ["-n", "300", "-ksp_type", "cg", "-pc_type", "gamg", "-skua_view"]
        weak = ["-pc_skuamg_damping", "0.1", "-pc_skuamg_coarse_rows", "4", "-ksp_rtol", "1e-8", "-ksp_max_it", "14"]
        for options, lines in (
            (SEPARATE, ["(cg, gamg): 2 solves", "(gamg): skuamg would build its levels on the device; try -skua_substitute\n"]),
            (["-skua_substitute"], ["(cg, gamg): 2 solves", "preconditioner (gamg): not substituted, since its solve is on the host\n"]),
            (["-skua_substitute", "-skua", "0", *SEPARATE], ["not substituted", "multiplies: 0 on device"]),
            (
                ["-skua_substitute", "-ksp_view", *SEPARATE],
                ["(cg, skuamg for gamg): 2 solves of up to 300 rows on the device\n", "skuamg was substituted", "operator complexity"],
            ),
            (
                ["-skua_substitute", "-ksp_error_if_not_converged", *weak, *SEPARATE],
                ["(cg, skuamg for gamg): 1 solve ", "(cg, gamg): 2 solves", "fell back from skuamg, since a solve had to be done again"],
            ),
        ):
            with self.subTest(options=options):
                result = self.solve(*gamg, *options, "-malloc_dump")
                for line in lines:
                    self.assertIn(line, result.stdout)
                self.assertEqual(result.stderr, "")

    @unittest.skipIf(COMPLEX, "skuamg needs real scalars")
    def test_the_programs_own_skuamg_is_reported_as_it_runs(self):
        skuamg = ["-ksp_type", "cg", "-pc_type", "skuamg"]
        self.assertIn("(cg, skuamg): 2 solves of up to 100 rows on the device\n", self.solve(*skuamg, "-skua_view").stdout)
        self.assertEqual(self.warnings("-ksp_type", "preonly", "-pc_type", "skuamg"), [])
        off = [*skuamg, "-n", "300", "-skua", "0", *SEPARATE]
        self.assertIn("on the host, with copies to and from skuamg on the device: its vectors", self.solve(*off, "-skua_view").stdout)
        (warning,) = self.warnings(*off)
        self.assertRegex(warning, "copies vectors in every iteration: .*try -skua$")

    def test_one_warning_if_the_device_was_asked_for_and_never_used(self):
        self.assertEqual(len(self.warnings(*CG, ranks=2)), 1)
        self.assertRegex(self.warnings("-pc_type", "lu", "-skua_cudss", "none", *SEPARATE)[0], "never used: lu is a direct solve")
        self.assertRegex(self.warnings(*CG, "-skua", "0", "-mat_type", "aijskua")[0], "never used: .*try -skua$")
        self.assertEqual(self.warnings(*CG, "-skua", "0"), [])

    def test_one_warning_if_every_iteration_copies(self):
        (warning,) = self.warnings("-pc_type", "kaczmarz", "-convert", *SEPARATE)
        self.assertRegex(warning, "copies vectors in every iteration: kaczmarz runs on the host")
        (warning,) = self.warnings(*CG, "-monitor", "-skua_ranks_per_device", "1", *SEPARATE, ranks=2)
        self.assertRegex(warning, "a monitor .* try -skua_trust_state")
        self.assertEqual(self.warnings(*CG, "-monitor", "-skua_trust_state", *SEPARATE), [])

    def test_multigrids_coarsest_level_gets_no_warning_however_large_its_share(self):
        gamg = ["-n", "216", "-ksp_type", "cg", "-pc_type", "gamg", "-pc_gamg_coarse_eq_limit", "100", "-ksp_rtol", "1e-12"]
        for ranks in (1, 2, 3):
            self.assertEqual(self.warnings(*gamg, "-mg_levels_pc_type", "jacobi", *SEPARATE, ranks=ranks), [])

    def test_it_says_which_ranks_drive_and_why_others_take_turns(self):
        grouped = [*SEPARATE, "-skua_ranks_per_device", "2", "-skua_view"]
        self.assertIn("on the device, driven by 2 of 3 ranks\n", self.solve(*CG, *grouped, ranks=3).stdout)
        iterated = self.solve("-sub_ksp_type", "gmres", "-sub_pc_type", "jacobi", *grouped, ranks=2).stdout
        self.assertIn("on the device, but its ranks take turns there: one rank can drive the blocks of bjacobi only if", iterated)
        check = run("--check", *grouped, ranks=3).stdout
        self.assertRegex(check, r"(?s)rank 0 uses device.*rank 1 hands its rows to rank 0\n.*rank 2 uses device.*: ok")

    def test_a_full_device_ends_all_ranks_of_several_groups(self):
        limit = ["-skua_ranks_per_device", "2", "-skua_memory_limit", "12", "-n", "120000", "-skua_strict"]
        result = run(SOLVER, *CG, *SEPARATE, *limit, ranks=3)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("The device has no room", result.stderr)

    def test_without_a_device_or_room_on_it_the_host_solves_and_one_warning_says_why(self):
        cudss = ["-skua_cudss", os.environ["SKUA_FAKE_CUDSS"]] if os.environ["SKUA_FAKE_CUDSS"] else []
        no_start, no_room = ("4", "Skua needs 9 MiB"), ("9", "more memory than the device has free")
        for solver, ranks, (limit, why) in (
            (CG, 1, no_start),
            (CG, 1, no_room),
            (CG, 3, no_room),
            (["-sub_pc_type", "jacobi"], 2, no_start),
            (["-sub_pc_type", "jacobi"], 2, no_room),
            (["-pc_type", "sor"], 2, no_room),
            (["-pc_type", "gamg", "-skua_substitute"], 2, no_start),
            (["-ksp_type", "preonly", "-pc_type", "redundant", *cudss], 2, no_start),
        ):
            with self.subTest(solver=solver, ranks=ranks, limit=limit):
                words = [*solver, "-n", "20000", "-skua_ranks_per_device", "2", *SEPARATE]
                result = self.solve(*words, "-skua_memory_limit", limit, ranks=ranks)
                self.assertEqual(result.stdout, self.solve(*words, "-skua", "0", ranks=ranks).stdout)
                self.assertRegex(result.stderr, rf"^skua: warning: a solve runs on the host: .*{why}.*\n$")
        self.assertNotEqual(run(SOLVER, *CG, *SEPARATE, "-skua_memory_limit", "4", "-skua_strict").returncode, 0)

    def test_a_negative_size_is_refused(self):
        self.assertIn("-skua_ranks_per_device -1 is not", run(SOLVER, "-skua_ranks_per_device", "-1").stderr)
        self.assertIn("-skua_min_rows -1 is negative", run(SOLVER, "-skua_min_rows", "-1").stderr)


if __name__ == "__main__":
    unittest.main()
