"""An installed Skua that has been moved, for the tests of skua-compile and of the modules."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from test_package import BUILD, run

# A kernel that is written out by hand, so that it compiles at once without Kokkos. It does nothing, but its `nodes` can be seen.
HOLLOW = """
#include <skua/kernel.h>
#ifndef ABI
#define ABI SKUA_KERNEL_ABI
#endif
#ifndef INDEX_BYTES
#define INDEX_BYTES sizeof(skua_index)
#endif
#if SKUA_RESIDUAL_PASS == 1
extern "C" __attribute__((visibility("default"))) const SkuaKernel hollow = {
  ABI, INDEX_BYTES, "hollow", [] { return BACKEND; }, {SKUA_ELEMENT, 0, 0, NODES}};
#endif
"""


class Installed(unittest.TestCase):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        top = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", top / "first")
        cls.prefix = (top / "first").rename(top / "moved here")
        cls.compile = cls.prefix / "bin/skua-compile"
        (cls.recipe,) = cls.prefix.glob("lib/skua/*/recipe")

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = os.environ | {"PATH": f"{self.prefix / 'bin'}:{os.environ['PATH']}", "SKUA_CACHE": str(self.folder / "cache")}

    def write(self, name: str, text: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def output(self, *command: str | Path) -> str:
        return run(*command, env=self.env, cwd=self.folder)

    def failure(self, *command: str | Path) -> str:
        result = subprocess.run(command, capture_output=True, text=True, timeout=500, check=False, env=self.env, cwd=self.folder)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        return result.stderr

    def skip_kokkos(self, backend: str = "Serial") -> Path:
        """A folder for -I that replaces <skua/residual.h> by the back end's name, which is all that HOLLOW needs."""
        return self.write("quick/skua/residual.h", f'#ifndef BACKEND\n#define BACKEND "{backend}"\n#endif\n').parents[1]
