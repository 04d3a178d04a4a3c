"""Installs the build in SKUA_BUILD, and uses it from outside as a user would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SKUA_BUILD"])
SYSTEM_PETSC = bool(re.search(r"(?m)^PETSC_DIR:\w+=$", (BUILD / "CMakeCache.txt").read_text()))
CG = ["-ksp_type", "cg", "-pc_type", "jacobi", "-skua_min_rows", "0", "-skua_view"]


def run(*command: str | Path, env: dict[str, str] | None = None, cwd: Path | None = None) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=500, check=False, env=env, cwd=cwd)
    if result.returncode:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


class Package(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def use(self, prefix: Path) -> None:
        self.assertIn("rows on the device", run(prefix / "bin/skua-run", os.environ["SKUA_SOLVER"], *CG))
        self.assertIn(": ok", run(prefix / "bin/skua-run", "--check"))
        demo = run(prefix / "bin/skua-demo", "-grid", "10", cwd=self.folder)
        plain, skua = re.findall(r"(?m)^(?:plain PETSc|Skua) +(\d+) +CONVERGED_RTOL", demo)
        self.assertEqual(plain, skua)
        self.assertEqual((prefix / "share/doc/skua/LICENSE").read_text(), (ROOT / "LICENSE").read_text())

        project = shutil.copytree(ROOT / "tests/package/project", self.folder / "project")
        for source in [*ROOT.glob("examples/reaction*"), *ROOT.glob("examples/size_limit.*")]:
            shutil.copy(source, project)
        run("cmake", "-S", project, "-B", project / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", project / "build")
        ours, theirs = (run(program).split() for program in (project / "build/reaction", BUILD / "examples/reaction"))
        self.assertAlmostEqual(float(ours[1]), float(theirs[1]), places=8)

    def test_a_prefix_works_after_a_move_and_names_no_path_of_the_build(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        self.use(prefix)
        for text in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc"), *prefix.rglob("recipe")]:
            self.assertNotIn(str(BUILD), text.read_text(), text)

    def test_the_installed_examples_build_by_themselves(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.folder)
        build = self.folder / "build"
        run("cmake", "-S", self.folder / "share/doc/skua/examples", "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.folder}")
        run("cmake", "--build", build, "--target", "solve")
        self.assertIn("CONVERGED_RTOL", run(build / "solve", "-grid", "10"))

    def test_pkg_config_gives_the_flags_for_the_c_api(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.folder)
        source = self.folder / "main.c"
        source.write_text(
            "#include <skua.h>\n"
            "int main(int n, char **words) { return PetscInitialize(&n, &words, 0, 0) || SkuaInitializePackage() || PetscFinalize(); }\n"
        )
        flags = run("pkg-config", "--cflags", "--libs", "skua", env=os.environ | {"PKG_CONFIG_PATH": str(self.folder / "lib/pkgconfig")})
        run("cc", source, "-o", self.folder / "main", *shlex.split(flags))
        self.assertIn("skua: version", run(self.folder / "main", "-skua_view"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and SYSTEM_PETSC, "a .deb needs dpkg-dev and Debian's PETSc")
    def test_the_deb_depends_on_petsc_and_works_unpacked(self) -> None:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, cwd=self.folder)
        (package,) = self.folder.glob("skua_*.deb")
        self.assertIn("libpetsc", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.use(self.folder / "root/usr")


class Paths(unittest.TestCase):
    """These only compile, so they need no GPU."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.prefix, self.project = self.folder / "a prefix", self.folder / "a project"
        run("cmake", "--install", BUILD, "--prefix", self.prefix)
        for kernel in ("foxes", "hares"):
            (self.project / kernel).mkdir(parents=True)
            shutil.copy(ROOT / "examples/reaction.h", self.project / kernel)
            source = (ROOT / "examples/reaction_residual.c").read_text().replace("(population,", f"({kernel},")
            (self.project / kernel / "the residual.c").write_text(source)
        (self.project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\n"
            "project(User LANGUAGES C)\n"
            "find_package(Skua REQUIRED)\n"
            'skua_add_residual(both "foxes/the residual.c" "hares/the residual.c")\n'
        )

    def configure(self, build: Path) -> list[str | Path]:
        return ["cmake", "-S", self.project, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}"]

    def test_residuals_may_have_spaces_in_their_paths_and_one_name(self) -> None:
        run(*self.configure(self.folder / "build"))
        run("cmake", "--build", self.folder / "build")
        exported = run("nm", "--dynamic", "--defined-only", self.folder / "build/libboth.so").split()
        self.assertLessEqual({"foxes", "hares"}, set(exported))

    def test_a_residual_is_optimised_unless_the_project_asks_otherwise(self) -> None:
        build = self.folder / "build"

        def levels(build_type: str = "", flags: str = "") -> set[str]:
            """The -O that counts, which is the last, in each of the residual's compile commands."""
            settings = [f"-DCMAKE_BUILD_TYPE={build_type}", f"-DCMAKE_CXX_FLAGS={flags}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
            run(*self.configure(build), *settings)
            commands = json.loads((build / "compile_commands.json").read_text())
            return {["none", *re.findall(r" (-O\w*)", entry["command"])][-1] for entry in commands}

        self.assertEqual(levels(), {"-O3"})
        self.assertEqual(levels("None", "-g"), {"-O3"})
        self.assertEqual(levels("Debug"), {"none"})
        self.assertEqual(levels(flags="-g -O1"), {"-O1"})
        script = self.project / "CMakeLists.txt"
        script.write_text(script.read_text().replace("skua_add_residual(", "add_compile_options(-O0)\nskua_add_residual("))
        self.assertEqual(levels(), {"-O0"})

    def test_a_space_in_the_build_folder_is_refused_for_cuda_alone(self) -> None:
        result = subprocess.run(self.configure(self.folder / "a build"), capture_output=True, text=True, check=False)
        cuda = bool(re.search(r"Kokkos: \S+ \(\S*CUDA", result.stdout))
        self.assertEqual(result.returncode != 0, cuda, result.stderr)
        self.assertEqual(f"in place of '{self.folder}/a build'" in " ".join(result.stderr.split()), cuda, result.stderr)


if __name__ == "__main__":
    unittest.main()
