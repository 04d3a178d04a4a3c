"""skua-compile, from a prefix that has been moved. These only compile, so they need no GPU."""

import shutil
import signal
import subprocess
import time
import unittest

from installed import HOLLOW, Installed
from test_package import BUILD, ROOT


class RealCompiler(Installed):
    def test_awkward_paths_a_bom_and_crlf_give_a_library_that_exports_only_its_kernel(self) -> None:
        text = (ROOT / "examples/reaction_residual.c").read_text().replace("(population,", "(NAME,").replace("SKUA_STAR, 1", "STENCIL")
        source = self.write("Größe & $co/the residual.c", "\ufeff" + text.replace("SKUA_POINT_RESIDUAL", "EXPAND").replace("\n", "\r\n"))
        header = self.write("my, headers/reaction.h", (ROOT / "examples/reaction.h").read_text())
        macros = ["-DNAME=foxes", "-D", "STENCIL=SKUA_STAR, 1", "-DEXPAND(...)=SKUA_POINT_RESIDUAL(__VA_ARGS__)"]
        entry = self.folder / "a cache/entry"
        self.output(self.compile, source, "-I", "my, headers", *macros, "--cache", entry)
        (library,) = entry.parent.glob("*.so")
        symbols = [line.split() for line in self.output("nm", "--dynamic", "--defined-only", library).splitlines()]
        self.assertIn("foxes", [name for _, _, name in symbols])
        self.assertEqual([name for _, kind, name in symbols if kind == "T" and "Kokkos" in name], [])
        self.assertLessEqual({str(source), str(header)}, set(entry.with_suffix(".inputs").read_text().splitlines()))


class Command(Installed):
    def setUp(self) -> None:
        super().setUp()
        self.quick = ["-I", self.skip_kokkos(), "-DNODES=1"]
        self.source = self.write("physics.c", HOLLOW)

    def test_the_library_is_named_for_the_source_unless_o_names_it(self) -> None:
        self.output(self.compile, *self.quick, "physics.c")
        self.output(BUILD / "skua-compile", *self.quick, "physics.c", "-o", "an other.so")
        for library in ("libphysics.so", "an other.so"):
            self.assertIn("hollow", self.output("nm", "--dynamic", "--defined-only", library))

    def test_it_optimises_unless_asked_otherwise(self) -> None:
        self.write("physics.c", "#ifndef __OPTIMIZE__\n#error not optimised\n#endif\n")
        self.output(self.compile, *self.quick, "physics.c")
        self.assertIn("not optimised", self.failure(self.compile, *self.quick, "-O0", "physics.c"))

    def test_a_mistake_is_shown_once_and_leaves_the_old_library_and_no_scratch(self) -> None:
        old = self.write("libphysics.so", "old")
        self.write("physics.c", "\nint x = mistake;\n")
        self.env["TMPDIR"] = str(self.write("temporary/other", "").parent)
        self.assertEqual(self.failure(self.compile, *self.quick, "physics.c").count("physics.c:2:9: error"), 1)
        self.assertEqual(old.read_text(), "old")
        self.assertEqual([path.name for path in (self.folder / "temporary").iterdir()], ["other"])

    def test_bad_input_names_its_cause(self) -> None:
        self.write("wide.c", HOLLOW.encode("utf-16"))
        cases = {
            "no file was named": [],
            "absent.c: No such file": ["absent.c"],
            "Is a directory": ["quick"],
            "UTF-16": ["wide.c"],
            "compiled already": [self.compile],
            "--fast: no such option": ["--fast", "physics.c"],
            "-o: it needs a value": ["physics.c", "-o"],
            "replace its own source": ["physics.c", "-o", "./physics.c"],
            "must name a regular file": ["physics.c", "-o", "quick"],
            "nowhere/lib.so: No such file": [*self.quick, "physics.c", "-o", "nowhere/lib.so"],
            "takes no file": ["--libs", "physics.c"],
            "petsc9: no such core": ["--core", "petsc9", "physics.c"],
        }
        for cause, arguments in cases.items():
            with self.subTest(cause):
                self.assertIn(cause, self.failure(self.compile, *arguments))
        self.assertEqual(self.source.read_text(), HOLLOW)

    def test_help_and_version(self) -> None:
        self.assertIn("--cflags", self.output(self.compile, "--help"))
        self.assertRegex(self.output(self.compile, "--version"), r"^skua-compile \d+\.\d+")

    def add_core(self, compiler: str) -> None:
        """A second core, for a PETSc in /elsewhere, of which there is only the recipe."""
        other = self.prefix / "lib/skua/petsc-other"
        other.mkdir()
        self.addCleanup(shutil.rmtree, other)
        (other / "recipe").write_text(f"PETSC_DIR /elsewhere\ncompiler {compiler}\npass 1\nlibs -lother\n")

    def test_among_several_cores_petsc_dir_chooses(self) -> None:
        self.add_core("/no/compiler")
        self.assertIn("-lskua-petsc", self.output(self.compile, "--libs"))
        self.assertEqual(self.output(self.compile, "--core=petsc-other", "--libs"), "-lother\n")
        self.env |= {"PETSC_DIR": "/elsewhere", "PETSC_ARCH": ""}
        self.assertIn("/no/compiler: this compiler built Skua, and is not on this machine", self.failure(self.compile, "physics.c"))
        self.env["PETSC_DIR"] = "/nowhere"
        self.assertRegex(self.failure(self.compile, "--libs"), "Give --core one of:.* petsc-other")

    def test_a_signal_ends_the_compiler_and_leaves_no_scratch(self) -> None:
        compiler = self.write("slow", f"#!/bin/sh\ntouch '{self.folder}/started'\nexec sleep 400\n")
        compiler.chmod(0o755)
        self.add_core(str(compiler))
        (scratch := self.folder / "temporary").mkdir()
        command = [self.compile, "--core", "petsc-other", self.source]
        with subprocess.Popen(command, env=self.env | {"TMPDIR": str(scratch)}, cwd=self.folder, stderr=subprocess.DEVNULL) as process:
            while not (self.folder / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            process.terminate()
            self.assertEqual(process.wait(300), 128 + signal.SIGTERM)
        self.assertEqual(list(scratch.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
