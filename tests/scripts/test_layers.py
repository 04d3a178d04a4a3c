"""Runs scripts/layers on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LAYERS = Path(__file__).resolve().parents[2] / "scripts/layers"
TABLE = """
| Folder | Job | Subfolders |
| --- | --- | --- |
| `src/run/`, `src/plugin/` | the commands | |
| `src/mat/` | matrices, which need `vec/` | `ops/`, `mirror/` |
| `src/vec/` | vectors | |
| `src/interop/` | kernels | |
"""
SOUND = {
    "src/run/check.c": '#include "plugin/plugin.h"',
    "src/plugin/plugin.h": '#include "mat/ops/ops.h"',
    "src/mat/type.c": '#include "mat/ops/ops.h"\n#include "impl.h"',
    "src/mat/ops/ops.h": '#include "mat/mirror/mirror.h"',
    "src/mat/mirror/mirror.h": '#include "mat/impl.h"',
    "src/mat/impl.h": '#include "vec/vec.h"\n/* not\n#include "plugin/plugin.h"\n*/',
    "src/vec/vec.h": '#include "compat.h"\n#include "interop/axpy.h"',
    "src/interop/axpy.h": "#include <stddef.h>",
    "src/interop/axpy.cpp": '#include "interop/axpy.h"\n#include "interop/launch.hpp"\n#include <skua/residual.h>',
    "src/interop/launch.hpp": "#include <Kokkos_Core.hpp>",
    "src/compat.h": "#include <skua/core.h>",
    "include/skua/core.h": "#include <petscsys.h>",
    "include/skua/residual.h": "#if defined(__cplusplus)\n  #include <skua/fad/scalar.hpp>\n#endif",
    "include/skua/fad/scalar.hpp": "#include <Kokkos_Core.hpp>",
}


def faults(additions: dict[str, str], table: str = TABLE) -> list[str]:
    """What the script says of the sound tree, once these lines are added to its files."""
    with tempfile.TemporaryDirectory() as root:
        for name, text in (*SOUND.items(), *additions.items(), ("docs/architecture.md", table)):
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            with Path(root, name).open("a") as file:
                print(text, file=file)
        result = subprocess.run([sys.executable, LAYERS, "--root", root], capture_output=True, text=True, check=False)
    assert result.returncode == bool(result.stderr), result
    return [line.removeprefix("error: ") for line in result.stderr.splitlines()]


class Layers(unittest.TestCase):
    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(faults({}), [])

    def test_an_include_that_points_up_or_sideways_is_named(self) -> None:
        for file, target in (
            ("src/vec/type.c", "mat/impl.h"),
            ("src/plugin/loader.c", "run/run.h"),
            ("src/mat/mirror/mirror.c", "mat/ops/ops.h"),
            ("src/mat/mat.h", "mat/mirror/mirror.h"),
            ("src/log.h", "interop/axpy.h"),
            ("include/skua/vec.h", "compat.h"),
        ):
            found = faults({file: f'#include "{target}"', "src/run/run.h": ""})
            self.assertEqual(found, [f"{file} includes src/{target}, which is not below it"])

    def test_a_relative_path_hides_nothing(self) -> None:
        found = faults({"src/vec/type.c": '#include "../mat/impl.h"'})
        self.assertEqual(found, ["src/vec/type.c includes src/mat/impl.h, which is not below it"])

    def test_each_circle_is_named(self) -> None:
        found = faults(
            {
                "src/vec/a.h": '#include "vec/b.h"',
                "src/vec/b.h": '#include "vec/c.h"',
                "src/vec/c.h": '#include "vec/a.h"',
                "include/skua/core.h": "#include <skua/vec.h>",
                "include/skua/vec.h": "#include <skua/core.h>",
            }
        )
        self.assertEqual(len(found), 2)
        self.assertIn("include/skua/core.h -> include/skua/vec.h", found[0])
        for step in ("a.h -> src/vec/b.h", "b.h -> src/vec/c.h", "c.h -> src/vec/a.h"):
            self.assertIn(step, found[1])

    def test_c_sees_no_cxx_and_no_kokkos(self) -> None:
        for text, target in (
            ('#include "interop/launch.hpp"', "src/interop/launch.hpp"),
            ("#include <Kokkos_Core.hpp>", "Kokkos_Core.hpp"),
            ("#ifdef __cplusplus\n#else\n#include <Kokkos_Core.hpp>\n#endif", "Kokkos_Core.hpp"),
            ("#ifndef __cplusplus\n#include <Kokkos_Core.hpp>\n#endif", "Kokkos_Core.hpp"),
        ):
            self.assertEqual(faults({"src/vec/vec.h": text}), [f"C includes C++ or Kokkos: src/vec/vec.h -> {target}"])

    def test_cxx_sees_no_petsc_even_through_other_headers(self) -> None:
        self.assertEqual(
            faults({"src/interop/axpy.h": "#include <skua/core.h>"}),
            ["C++ includes PETSc: src/interop/axpy.cpp -> src/interop/axpy.h -> include/skua/core.h -> petscsys.h"],
        )

    def test_a_folder_that_the_table_lacks_is_named(self) -> None:
        for folder in ("src/amg/", "src/mat/vec/", "src/mat/ops/more/"):
            self.assertEqual(faults({f"{folder}new.c": ""}), [f"{folder} is not in the table of layers"])

    def test_a_page_without_the_table_is_an_error(self) -> None:
        self.assertIn("no table of layers", faults({}, table="# Architecture")[0])


if __name__ == "__main__":
    unittest.main()
