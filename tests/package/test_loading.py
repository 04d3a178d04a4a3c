"""SkuaKernelLoad() and its cache, seen through the Python module of a prefix that has been moved."""

import json
import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path
from typing import Any

from installed import HOLLOW, Installed
from test_package import run

# Runs the steps in argv[1], and leaves the results of each rank in a file. load() and compile() give a kernel's nodes, or the error.
DRIVER = """
import json, os, sys
from pathlib import Path
import skua
from petsc4py import PETSc

results, rank, options = [], PETSc.COMM_WORLD.rank, PETSc.Options()

def attempt(find, origin, name):
    try:
        results.append(find(origin, name).nodes)
    except skua.Error as error:
        results.append(str(error))

def load(file="physics.c", name="hollow"):
    attempt(skua.Kernel.load, file, name)

def compile(source):
    attempt(skua.Kernel.compile, source, "hollow")

def write(file, text):
    Path(file).write_text(text)

home = Path.cwd()
exec(sys.argv[1])
(home / f"results-{sys.argv[2]}-{rank}").write_text(json.dumps(results))
"""


class Loading(Installed):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        (cls.backend,) = re.findall(r"Back end: Kokkos (\w+)", run(cls.prefix / "bin/skua-run", "--check"))
        cls.original = cls.recipe.read_text()

    def setUp(self) -> None:
        """The compiler is one that notes each link in `links`, and runs the script `hook` before it if there is one."""
        super().setUp()
        real = re.findall(r"(?m)^compiler (.*)", self.original)[0]
        script = f'case "$*" in *-shared*) echo >>{self.folder}/links; sh {self.folder}/hook 2>/dev/null ;; esac\n'
        self.write("compiler", f'#!/bin/sh\n{script}exec {shlex.quote(real)} "$@"\n').chmod(0o755)
        self.recipe.write_text(self.original.replace(f"compiler {real}", f"compiler {self.folder}/compiler"))
        self.quick = self.skip_kokkos(self.backend)
        self.env |= {"PYTHONPATH": self.output(self.compile, "--python").strip(), "PETSC_OPTIONS": f"-skua_compile_include {self.quick}"}
        self.write("physics.c", '#include "nodes.h"\n' + HOLLOW)
        self.write("nodes.h", "#define NODES 1\n")
        self.write("links", "")

    def links(self) -> int:
        return len((self.folder / "links").read_text())

    def command(self, steps: str, ranks: int = 1, job: int = 0) -> list[str]:
        launcher = [os.environ["SKUA_MPIEXEC"], "-n", str(ranks)] * (ranks > 1)
        return [*launcher, os.environ["SKUA_PYTHON"], "-c", DRIVER, steps, str(job)]

    def results(self, job: int = 0, rank: int = 0) -> Any:
        return json.loads((self.folder / f"results-{job}-{rank}").read_text())

    def do(self, *steps: str, ranks: int = 1) -> Any:
        """The results, which must be the same on all ranks."""
        self.output(*self.command("\n".join(steps), ranks))
        for rank in range(ranks):
            self.assertEqual(self.results(rank=rank), self.results())
        return self.results()

    def test_a_second_run_needs_no_compiler_and_writes_nothing(self) -> None:
        self.assertEqual(self.do("load()"), [1])
        files = {path: path.stat().st_mtime_ns for path in self.folder.glob("cache/kernels/*")}
        self.compile.chmod(0o644)
        self.addCleanup(self.compile.chmod, 0o755)
        self.assertEqual(self.do("os.utime('nodes.h')", "load()"), [1])
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.folder.glob("cache/kernels/*")}, files)

    def test_whatever_changes_the_result_compiles_again(self) -> None:
        self.write("far/nodes.h", "#define NODES 4\n")
        steps = [
            "load()",
            "when = os.stat('nodes.h').st_mtime_ns; write('nodes.h', '#define NODES 2\\n'); os.utime('nodes.h', ns=(when, when)); load()",
            "write('nodes.h', '#define NODES 1\\n'); load()",  # as it was, so this one is in the cache
            "write('nodes.h', '#define NODES (1 + MORE)'); options['skua_compile_define'] = 'OTHER,MORE=2'; load()",
            "options['skua_compile_define'] = 'OTHER,MORE=7'; load()",
            "os.remove('nodes.h'); options['skua_compile_include'] += ',far'; load()",
            "write('nodes.h', '#define NODES 5'); load()",  # it hides far/nodes.h
            "write('physics.c', Path('physics.c').read_text().replace('NODES', '10 * NODES')); load()",
        ]
        self.assertEqual(self.do(*steps), [1, 2, 1, 3, 8, 4, 5, 50])
        self.assertEqual(self.links(), 7)

    def test_another_build_of_skua_compiles_again(self) -> None:
        self.write("nodes.h", "#ifndef NODES\n#define NODES 1\n#endif\n")
        change = f"write({str(self.recipe)!r}, {self.recipe.read_text()!r} + 'compile -DNODES=6')"
        self.assertEqual(self.do("load()", change, "load()"), [1, 6])

    def test_a_text_finds_headers_in_the_working_folder(self) -> None:
        self.write("other/nodes.h", "#define NODES 9\n")
        text = "compile(Path(home, 'physics.c').read_text())"
        self.assertEqual(self.do(text, "os.chdir('other')", text, "os.chdir(home)", text), [1, 9, 1])
        self.assertEqual(self.links(), 2)

    def test_an_edit_during_the_compilation_is_not_lost(self) -> None:
        self.write("hook", f"echo '#define NODES 2' >{self.folder}/nodes.h")
        self.assertEqual(self.do("load()"), [2])
        self.assertEqual(len(list(self.folder.glob("cache/kernels/*.so"))), 1)

    def test_a_program_may_ignore_its_children(self) -> None:
        nodes, message = self.do("import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "load()", "compile('#error mistake')")
        self.assertEqual(nodes, 1)
        self.assertIn("#error mistake", message)

    def test_a_damaged_library_in_the_cache_is_replaced(self) -> None:
        self.do("load()")
        (library,) = self.folder.glob("cache/kernels/*.so")
        library.write_bytes(library.read_bytes()[:3000])
        self.assertEqual(self.do("load()"), [1])

    def test_jobs_and_ranks_that_start_at_once_compile_once(self) -> None:
        self.write("hook", "sleep 2")  # so that the others arrive meanwhile
        jobs = []
        for job, ranks in enumerate((2, 1, 1)):
            (temporary := self.folder / f"tmp-{job}").mkdir()  # Open MPI's jobs race to make a common folder there
            jobs.append(subprocess.Popen(self.command("load()", ranks, job), env=self.env | {"TMPDIR": str(temporary)}, cwd=self.folder))
        self.assertEqual([job.wait(300) for job in jobs], [0, 0, 0])
        self.assertEqual([self.results(0), self.results(0, 1), self.results(1), self.results(2)], [[1]] * 4)
        self.assertEqual(self.links(), 1)

    def test_a_failure_reaches_all_ranks_with_the_compilers_message(self) -> None:
        self.write("wrong.c", b"\nint x = mistake; /* Latin-1: \xe9 */\n" + b"".join(b"int x%d = m%d;\n" % (i, i) for i in range(200)))
        message, nodes = self.do("load('wrong.c')", "load()", ranks=3)
        self.assertRegex(message, r"wrong\.c:2:9: error: .mistake.")
        self.assertIn("shows the rest", message)
        self.assertEqual(nodes, 1)

    def test_ranks_that_cannot_see_the_first_ones_cache_use_their_own(self) -> None:
        """/proc/self/fd/100 is one path for a different folder on each rank, as /tmp is on the nodes of a cluster."""
        source = self.folder / "physics.c"
        self.write("node-0/other", "")
        self.write("node-1/blocked", "")
        steps = [
            "os.dup2(os.open(f'node-{rank}', os.O_RDONLY), 100)",
            f"options['skua_kernel_cache'] = '/proc/self/fd/100/cache'; load('{source}')",
            f"options['skua_kernel_cache'] = '/proc/self/fd/100/blocked'; load('{source}')",
        ]
        nodes, message = self.do(*steps, ranks=2)
        self.assertEqual(nodes, 1)
        self.assertRegex(message, "(?s)On rank 1: .*cannot write to this cache")

    def library(self, name: str, *flags: str) -> Path:
        self.output(self.compile, "physics.c", "-I", self.quick, "-o", name, *flags)
        return self.folder / name

    def test_bad_input_names_its_cause(self) -> None:
        self.write("short.so", self.library("good.so").read_bytes()[:3000])
        self.library("later.so", "-DABI=1000")
        self.library("indices.so", "-DINDEX_BYTES=2")
        self.library("backend.so", '-DBACKEND="SYCL"')
        self.write("wide.c", HOLLOW.encode("utf-16"))
        cases = {
            "load('absent.c')": "Cannot read absent.c: No such file",
            "load('good.so', 'other')": "no kernel 'other' in good.so",
            "load('good.so', 'printf')": "no kernel 'printf'",
            "load('good.so', '_IO_2_1_stdout_')": "no kernel '_IO_2_1_stdout_'",
            "load('later.so')": "a later Skua",
            "load('indices.so')": "a PETSc with 16-bit indices",
            "load('backend.so')": "the back end SYCL",
            "load('short.so')": "only the start of a library",
            "load('wide.c')": "UTF-16",
            "options['skua_kernel_cache'] = 'nodes.h/cache'; load()": "nodes.h/cache: cannot write to this cache: Not a directory",
            "compile('')": "nodes.h/cache: cannot write to this cache: Not a directory",
        }
        *messages, nodes = self.do(*cases, "load('good.so')")
        for cause, message in zip(cases.values(), messages, strict=True):
            self.assertIn(cause, message)
        self.assertEqual(nodes, 1)


if __name__ == "__main__":
    unittest.main()
