"""Runs scripts/build on made-up systems, whose tools only note how they were called."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REAL_TOOLS = "awk bash cat chmod cksum cut dirname env find grep head install mkdir paste rm sed sort tail touch tr"
PKG_CONFIG = '[ -f "$HOME/modules/${2%% *}" ]'


class System(unittest.TestCase):
    """It has all that a build needs, and no package manager. Its cache has Kokkos."""

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = {"HOME": str(self.home), "PATH": str(self.home / "bin"), "SKUA_CACHE": str(self.home / "cache")}
        self.env["SKUA_BUILD_DIR"] = str(self.home / "build")
        for name in ("cc", "c++", "ar", "ninja", "python3"):
            self.tool(f"bin/{name}")
        self.tool("bin/cmake", "echo cmake version 3.21.0")
        self.tool("bin/pkg-config", PKG_CONFIG)
        for name in REAL_TOOLS.split():
            (self.home / "bin" / name).symlink_to(shutil.which(name) or name)
        self.touch("calls", "modules/petsc", "modules/zlib", "modules/cmocka")
        self.touch("cache/kokkos-source/LICENSE", "cache/kokkos-serial/.complete")

    def touch(self, *names: str) -> None:
        for name in names:
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).touch()

    def remove(self, *names: str) -> None:
        for name in names:
            (self.home / name).unlink()

    def tool(self, name: str, body: str = "") -> None:
        self.touch(name)
        (self.home / name).write_text(f'#!/bin/sh\necho "${{0##*/}} $*" >>"$HOME/calls"\n{body}\n')
        (self.home / name).chmod(0o755)

    def calls(self, start: str) -> list[str]:
        return [line for line in (self.home / "calls").read_text().splitlines() if line.startswith(start)]

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([ROOT / "scripts/build", *arguments], env=self.env, capture_output=True, text=True, timeout=60, check=False)

    def build(self, *arguments: str) -> str:
        """The command that configured Skua."""
        result = self.attempt(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.calls(f"cmake -S {ROOT} ")[-1]

    def refusal(self) -> str:
        result = self.attempt()
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(self.calls("cmake -S"), [])
        return result.stderr


class Needs(System):
    def test_what_is_missing_is_named_for_each_system_before_any_build(self) -> None:
        self.remove("bin/ninja", "modules/zlib")
        said = self.refusal()
        for advice in ("apt-get install ninja-build zlib1g-dev\n", "dnf install ninja-build zlib-devel\n", "conda-forge ninja zlib\n"):
            self.assertIn(advice, said)

    def test_an_old_cmake_counts_as_missing(self) -> None:
        self.tool("bin/cmake", "echo cmake version 3.9.6")
        self.assertIn("dnf install cmake\n", self.refusal())

    def test_cmocka_is_needed_only_for_the_tests(self) -> None:
        self.remove("modules/cmocka")
        self.assertIn("libcmocka-devel", self.refusal())
        self.build("-DSKUA_TESTS=OFF")
        (self.home / "build/CMakeCache.txt").write_text("SKUA_TESTS:BOOL=OFF\n")
        self.env["PETSC_DIR"] = "/another"
        self.assertIn("-DSKUA_TESTS:BOOL=OFF", self.build())
        self.assertIn("libcmocka-devel", self.attempt("-DSKUA_TESTS=ON").stderr)

    def test_apt_gets_only_what_is_missing_and_its_result_is_checked(self) -> None:
        self.remove("modules/petsc")
        self.tool("bin/apt-get")
        self.tool("bin/dpkg-query")
        self.tool("bin/sudo", '"$@"')
        self.assertIn("missing or too old: petsc.", self.refusal())
        self.assertEqual(self.calls("apt-get install"), ["apt-get install -y --no-install-recommends libpetsc-real-dev"])


class Conda(System):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.home / "conda"
        self.touch("conda/include/petscconf.h")
        self.tool("conda/bin/cc")
        self.env |= {"CONDA_PREFIX": str(self.prefix), "PATH": f"{self.prefix}/bin:{self.env['PATH']}"}

    def test_the_active_environment_gives_the_petsc_unless_another_is_asked_for(self) -> None:
        self.assertIn(f" -DPETSC_DIR={self.prefix} ", self.build())
        self.env["PETSC_DIR"] = ""
        self.assertIn(" -DPETSC_DIR= ", self.build())

    def test_what_is_missing_goes_into_the_environment_and_apt_is_left_alone(self) -> None:
        self.remove("modules/zlib")
        self.tool("bin/apt-get")
        self.tool("elsewhere/conda", 'touch "$HOME/modules/zlib"')
        self.env["CONDA_EXE"] = str(self.home / "elsewhere/conda")
        self.build()
        (call,) = self.calls("conda")
        self.assertRegex(call, f"^conda install .*-p {self.prefix} --freeze-installed .*conda-forge zlib$")
        self.assertEqual(self.calls("apt-get"), [])

    def test_both_compilers_are_the_systems_or_both_the_environments(self) -> None:
        self.tool("conda/bin/c++")
        search = 'PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH/bin:}$PATH; echo found "$(command -v cc)" "$(command -v c++)"'  # CMake's
        self.tool("bin/cmake", f'echo cmake version 3.21.0; {search} >>"$HOME/calls"')
        self.build()
        self.assertEqual(self.calls("found")[-1], f"found {self.home}/bin/cc {self.home}/bin/c++")
        self.remove("bin/c++")
        self.build()
        self.assertEqual(self.calls("found")[-1], f"found {self.prefix}/bin/cc {self.prefix}/bin/c++")


class Cuda(System):
    def setUp(self) -> None:
        super().setUp()
        self.tool("bin/g++", "echo '#define __GNUC__ 14'")
        self.tool("cuda/bin/nvcc", "echo release 12.4")
        self.tool("cache/kokkos-source/bin/nvcc_wrapper", 'echo "$NVCC_APPEND_FLAGS $*"')
        self.touch(*(f"cache/kokkos-source/core/src/impl/Kokkos_{name}.cpp" for name in ("MemoryPool", "Error", "HostSpace")))
        self.touch("cache/kokkos-source/core/src/Cuda/Kokkos_Cuda_Instance.cpp")
        self.env |= {"SKUA_BACKEND": "cuda", "SKUA_CUDSS": "no", "SKUA_CUDA_ROOT": str(self.home / "cuda")}

    def cards(self, asked: str) -> list[str]:
        """The options for cards that reach nvcc, when Kokkos adds one of its own."""
        self.env["SKUA_CUDA_ARCH"] = asked
        (compiler,) = re.findall(r"-DCMAKE_CXX_COMPILER=(\S+)", self.build())
        return re.findall(r"-(?:arch|gencode)=(\S+)", subprocess.check_output([compiler, "-arch=sm_35"], env=self.env, text=True))

    def test_each_card_gets_its_code_and_the_newest_gets_ptx_too(self) -> None:
        self.assertEqual(self.cards("86"), ["sm_86"])
        self.assertEqual(self.cards("100,80"), ["arch=compute_80,code=sm_80", "sm_100"])
        self.assertEqual(self.cards("all"), [*(f"arch=compute_{card},code=sm_{card}" for card in (70, 80, 90, 100)), "sm_120"])

    def test_a_card_that_is_too_old_or_misspelt_is_refused(self) -> None:
        for asked, cause in (("80,61", "7.0 or later"), ("sm_80", "a number such as 80"), ("8.0", "a number such as 80")):
            self.env["SKUA_CUDA_ARCH"] = asked
            self.assertIn(cause, self.refusal())

    def test_a_gcc_or_a_toolkit_that_is_too_new_is_refused_with_the_remedy(self) -> None:
        self.tool("cuda/bin/nvcc", "echo release 13.0")
        self.assertIn("no bin/nvcc of CUDA 12", self.refusal())
        self.tool("bin/g++", "echo '#define __GNUC__ 15'")
        self.assertRegex(self.refusal(), "is GCC 15.*NVCC_WRAPPER_DEFAULT_COMPILER.*g\\+\\+-14")


if __name__ == "__main__":
    unittest.main()
