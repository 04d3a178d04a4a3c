"""Loads the plugin into a program that knows nothing of it, as users do."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PLUGIN = Path(os.environ["SKUA_PLUGIN"])
TYPES = ["-vec_type", "skua", "-mat_type", "aijskua"]


def client(*options, ranks=1, plugin=PLUGIN, env=None):
    launcher = [*shlex.split(os.environ["SKUA_MPIEXEC"]), "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, os.environ["SKUA_CLIENT"], "-dll_append", str(plugin), *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, env=os.environ | (env or {}))


class Plugin(unittest.TestCase):
    def output(self, *options, **settings):
        run = client(*options, **settings)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def failure(self, *options, **settings):
        run = client(*options, **settings)
        self.assertNotEqual(run.returncode, 0)
        self.assertNotIn("signal", run.stderr.lower())
        return run.stderr

    def test_the_options_select_the_types_and_nothing_else_is_printed(self):
        self.assertEqual(self.output(*TYPES), "seqaijskua seqskua 55\n")
        self.assertEqual(self.output(*TYPES, ranks=2), "mpiaijskua mpiskua 55\n")
        self.assertEqual(self.output(), "seqaij seq 55\n")

    def test_petsc_can_start_twice(self):
        self.assertEqual(self.output(*TYPES, "-twice"), "seqaijskua seqskua 55\n" * 2)

    def test_the_view_sums_over_ranks(self):
        lines = self.output(*TYPES, "-skua_view", "-skua_memory", "separate", ranks=2).splitlines()[1:]
        self.assertTrue(all(line.startswith("skua: ") for line in lines), lines)
        text = "\n".join(lines)
        self.assertRegex(text, r"(?m)^skua: to device: [1-9]\d* copies, [1-9]\d* bytes$")
        self.assertRegex(text, r"(?m)^skua: to host: 0 copies, 0 bytes$")
        self.assertRegex(text, r"(?m)^skua: kernels: [1-9]\d* launches$")
        self.assertIn("skua: multiplies: 2 on device, 0 on host", lines)

    def test_the_view_counts_a_multiply_with_standard_vectors_on_the_host(self):
        self.assertIn("skua: multiplies: 0 on device, 1 on host", self.output("-mat_type", "aijskua", "-skua_view"))

    def test_help_lists_the_options(self):
        text = self.output("-help")
        for option in ("view", "device", "memory", "memory_limit", "layout", "fuse", "verify", "trust_state", "min_rows"):
            self.assertRegex(text, rf"-skua_{option}\b")

    def test_log_view_has_the_events_and_the_flops_of_aij(self):
        def flops(text):
            return float(re.search(r"(?m)^Flops?: +(\S+)", text)[1])

        text = self.output(*TYPES, "-skua_memory", "separate", "-log_view")
        self.assertRegex(text, r"(?m)^SkuaCopyToDevice +3 ")
        self.assertRegex(text, r"(?m)^SkuaMatLayout +1 ")
        self.assertEqual(flops(text), flops(self.output("-log_view")))

    def test_a_device_that_does_not_exist_gets_the_remedy(self):
        self.assertRegex(self.failure(*TYPES, "-skua_device", "99"), "-skua_device 99 does not exist.*leave the option out")

    def test_a_wrong_option_value_lists_the_right_ones(self):
        self.assertIn("separate", self.failure(*TYPES, "-skua_memory", "apart"))

    def test_an_error_on_one_rank_ends_the_run(self):
        self.assertIn("The vector has no array", client(*TYPES, "-fail", ranks=2).stderr)

    def test_a_core_for_another_petsc_is_named_beside_this_one(self):
        other = "petsc3.0-real64-int64-debug-mpich"
        with tempfile.TemporaryDirectory() as folder:
            loader = shutil.copy(PLUGIN, folder)
            Path(folder, f"libskua-{other}.so").touch()
            message = self.failure(*TYPES, plugin=loader)
        self.assertIn(f"has a core for {other}", message)
        self.assertRegex(message, rf"this program runs on petsc3\.\d+-{os.environ['SKUA_SCALARS']}-int(32|64)-")
        self.assertIn("scripts/build", message)

    def test_under_the_switch_a_program_runs_on_without_a_core_and_is_told_once(self):
        with tempfile.TemporaryDirectory() as folder:
            loader = shutil.copy(PLUGIN, folder)
            run = client("-skua", plugin=loader, ranks=2)
            self.assertEqual((run.returncode, run.stdout), (0, "mpiaij mpi 55\n"))
            self.assertEqual(run.stderr.count("scripts/build"), 1)
            self.assertEqual(run.stderr.count("runs without Skua"), 1)
            self.assertIn("scripts/build", self.failure("-skua", "-skua_strict", plugin=loader))
            self.assertIn("scripts/build", self.failure("-skua", *TYPES, plugin=loader))

    def test_all_ranks_run_on_without_a_core_that_one_of_them_lacks(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(PLUGIN, folder)
            words = [os.environ["SKUA_CLIENT"], "-dll_append", "./libskua.so", "-skua"]  # PETSc gives all ranks the first one's path
            with_core, without = (["-n", "1", "-wdir", place, *words] for place in (PLUGIN.parent, folder))
            command = [*shlex.split(os.environ["SKUA_MPIEXEC"]), *with_core, ":", *without]
            run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual((run.returncode, run.stdout), (0, "mpiaij mpi 55\n"))
        self.assertEqual(run.stderr.count("runs without Skua"), 1)

    def test_a_core_that_does_not_load_is_not_called_missing(self):
        with tempfile.TemporaryDirectory() as folder:
            loader = shutil.copy(PLUGIN, folder)
            for core in PLUGIN.parent.glob("libskua-*.so"):
                Path(folder, core.name).touch()
            message = self.failure(*TYPES, plugin=loader)
        self.assertIn("is the core for this PETSc, but it does not load", message)
        self.assertNotIn("to build a core for it", message)

    def test_a_program_may_start_and_end_a_kokkos_of_its_own(self):
        command = [os.environ["SKUA_OWN_KOKKOS"], "-dll_append", PLUGIN, "-vec_type", "skua", "-skua_view"]
        output = subprocess.check_output(command, text=True, timeout=120)
        self.assertEqual(re.findall(r"(?m)^\d+$", output), ["999000"] * 3, output)  # the program's Kokkos may print advice too
        self.assertRegex(output, r"kernels: [1-9]")

    def test_a_link_to_the_loader_finds_the_core(self):
        with tempfile.TemporaryDirectory() as folder:
            link = Path(folder, PLUGIN.name)
            link.symlink_to(PLUGIN)
            self.assertEqual(self.output(*TYPES, plugin=link), "seqaijskua seqskua 55\n")

    def test_the_loader_links_no_petsc_and_the_core_exports_only_skua(self):
        self.assertNotIn("petsc", subprocess.check_output(["readelf", "-d", PLUGIN], text=True))
        for core in PLUGIN.parent.glob("libskua-*.so"):
            names = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", core], text=True).split()
            self.assertIn("SkuaInitializePackage", names)
            self.assertEqual([name for name in names if not name.startswith("Skua")], [])


if __name__ == "__main__":
    unittest.main()
