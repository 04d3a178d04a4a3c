"""Measures the time to a solution with algebraic multigrid or a direct solver, and how the first grows with the problem."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass, replace

from .timing import Failure, on_ranks, output_of, print_heading, print_row, results_in, scaled

HEADING = "Time to a solution"
BOOMERAMG = [
    *("-pc_type", "hypre", "-convert", "hypre", "-pc_hypre_boomeramg_coarsen_type", "PMIS", "-pc_hypre_boomeramg_no_CF"),
    *("-pc_hypre_boomeramg_interp_type", "ext+i", "-pc_hypre_boomeramg_P_max", "4", "-pc_hypre_boomeramg_strong_threshold", "0.25"),
]
# A smoother that a GPU can run, and hypre's own sparse product in place of cuSPARSE's.
ON_A_GPU = ["-pc_hypre_boomeramg_relax_type_all", "l1scaled-Jacobi", "-pc_mg_galerkin_mat_product_algorithm", "hypre"]


@dataclass(frozen=True)
class Problem:
    name: str
    matrix: str  # in bench/problems.h
    side: int
    method: str = "cg"
    options: str = ""

    def at(self, scale: float) -> Problem:
        """An odd side stays odd, as quadratic elements need."""
        return replace(self, side=scaled(self.side, scale) | self.side % 2)

    def __str__(self) -> str:
        return f"{self.name}, {self.side}³"


PROBLEMS = [
    Problem("Diffusion", "diffusion", 128),
    Problem("Jumps of 10⁶", "jumps", 128),
    Problem("Anisotropy", "anisotropic", 128),
    Problem("Convection", "convection", 128, "gmres"),
    Problem("Linear elements", "linear", 100),
    Problem("Quadratic elements", "quadratic", 101),
    Problem("Elasticity", "solid", 56),
]
GROWTH = [Problem("Diffusion", "diffusion", side) for side in (64, 128, 192, 256)]

FACTORED = [
    Problem("Convection", "convection", 64, "preonly"),
    Problem("Linear elements", "linear", 50, "preonly"),
    Problem("Quadratic elements", "quadratic", 51, "preonly"),
    Problem("Elasticity", "solid", 34, "preonly"),
]
MUMPS = ["-ksp_norm_type", "none", "-pc_type", "lu", "-pc_factor_mat_solver_type", "mumps"]

# A million rows each. On several ranks a factorisation is that of block Jacobi's blocks.
INNER = "-inner_ksp_type cg -inner_pc_type jacobi -inner_ksp_rtol 0.01"
OTHERS = [
    Problem("Shell operator, ILU(0)", "diffusion", 100, "cg", "-shell_operator"),
    Problem("Shell around CG + Jacobi", "diffusion", 100, "fgmres", f"-pc_type shell {INNER}"),
    Problem("ILU(1)", "diffusion", 100, "cg", "-pc_type bjacobi -sub_pc_factor_levels 1"),
    Problem("ICC(1)", "diffusion", 100, "cg", "-pc_type bjacobi -sub_pc_type icc -sub_pc_factor_levels 1"),
    Problem("ILU(0) of baij", "mesh3", 70, "cg", "-convert baij"),
    Problem("ICC(0) of sbaij", "mesh3", 70, "cg", "-convert sbaij -pc_type bjacobi -sub_pc_type icc"),
    Problem("gasm", "diffusion", 100, "bcgs", "-pc_type gasm"),
    Problem("Field split of a nest", "diffusion", 100, "cg", "-convert nest -pc_type fieldsplit -pc_fieldsplit_type additive"),
]


class Solution:
    """One run of the benchmark."""

    def __init__(self, command: list[str], problem: Problem) -> None:
        options = ["-problem", problem.matrix, "-m", str(problem.side), "-ksp_type", problem.method, *problem.options.split()]
        self.output = output_of([*command, *options, "-work", "solution"])
        self.seconds = {work: result.seconds for work, result in results_in(self.output).items()}
        self.seconds["sum"] = self.seconds["set-up"] + self.seconds["solve"]
        self.iterations = self.count("iterations to the solution")

    def count(self, words: str) -> int:
        """The number that the output has before those words."""
        found = re.search(rf"(\d+) {words}", self.output)
        if not found:
            raise Failure(f"the benchmark printed no count of {words}")
        return int(found[1])


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms"


def find_solvers(skua: list[str], plain: list[str] | None, ranks: int, rival: list[str] | None) -> dict[str, list[str]]:
    """Skua's command first, and the rival's last."""

    def has_hypre(command: list[str]) -> bool:
        return "hypre" in output_of([*command, "-work", "packages"]).strip().split(":")

    solvers = {"Skua": [*skua, "-pc_type", "skuamg"]}
    if plain:
        name, options = ("hypre", BOOMERAMG) if has_hypre(plain) else ("GAMG", ["-pc_type", "gamg"])
        solvers[f"{name}, {ranks} core{'s' * (ranks > 1)}"] = [*plain, *options]
    if rival and has_hypre(rival):
        solvers["hypre"] = [*rival, *BOOMERAMG, *ON_A_GPU]
    elif rival:
        print("The rival has no hypre, so it is left out of the time to a solution.\n")
    return solvers


def compare_solutions(solvers: dict[str, list[str]], problems: list[Problem]) -> list[tuple[str, float]]:
    """Prints each solver's times, then their sums side by side, and gives the ratios to the last solver. A failure waits for the end."""
    parts = ("set-up", "solve", "sum", "new values", "first round")
    sums: dict[str, list[float]] = {str(problem): [] for problem in problems}
    failures = []
    print_heading(["Problem and solver", *(part.capitalize() for part in parts), "Iterations"])
    for problem in problems:
        for name, command in solvers.items():
            try:
                solution = Solution(command, problem)
            except Failure as failure:
                print_row([f"{problem}: {name}", "failed"])
                failures.append(str(failure))
                continue
            print_row([f"{problem}: {name}", *(milliseconds(solution.seconds[part]) for part in parts), str(solution.iterations)])
            sums[str(problem)].append(solution.seconds["sum"])
    if failures:
        raise Failure("\n".join(failures))
    if len(solvers) == 1:
        return []
    if len(problems) > 1:
        sums["Geometric mean"] = [statistics.geometric_mean(times[k] for times in sums.values()) for k in range(len(solvers))]
    print()
    print_heading([HEADING, "Skua", *(title for name in list(solvers)[1:] for title in (name, "Ratio"))])
    for label, (ours, *theirs) in sums.items():
        print_row([label, milliseconds(ours), *(cell for other in theirs for cell in (milliseconds(other), f"{other / ours:.2f}×"))])
    return [(label, times[-1] / times[0]) for label, times in sums.items()]


def compare_direct(bench: str, wrapper: str, ranks: int, scale: float) -> None:
    """The same program asks for MUMPS on both sides."""
    solvers = {
        "Skua": on_ranks(ranks, [wrapper, bench, *MUMPS, "-skua_substitute"]),
        f"MUMPS, {ranks} core{'s' * (ranks > 1)}": on_ranks(ranks, [bench, *MUMPS]),
    }
    compare_solutions(solvers, [problem.at(scale) for problem in FACTORED])


def compare_others(bench: str, wrapper: str, ranks: int, scale: float) -> None:
    """The same program on both sides. These solves are too short to be worth the GPU's start, so Skua is told to disregard that."""
    solvers = {
        "Skua": on_ranks(ranks, [wrapper, bench, "-skua_min_rows", "1"]),
        f"{ranks} core{'s' * (ranks > 1)}": on_ranks(ranks, [bench]),
    }
    compare_solutions(solvers, [problem.at(scale) for problem in OTHERS])


def time_growth(solvers: dict[str, list[str]], scale: float) -> None:
    print_heading(["Problem and solver", "Set-up", "Solve", "Sum, a row", "Iterations", "Hierarchy", "Peak"])
    for problem in (problem.at(scale) for problem in GROWTH):
        for name, command in solvers.items():
            solution = Solution([*command, "-last_view", "-skua_view"] if name == "Skua" else command, problem)
            times = [milliseconds(solution.seconds[part]) for part in ("set-up", "solve")]
            memory = [
                f"{solution.count(words) / solution.count('bytes as CSR'):.2f}×" if name == "Skua" else ""
                for words in ("bytes on the device", "bytes at most")
            ]
            a_row = f"{solution.seconds['sum'] / problem.side**3 * 1e9:.1f} ns"
            print_row([f"{problem}: {name}", *times, a_row, str(solution.iterations), *memory])
    print("\nDevice memory is in multiples of the matrix's bytes as CSR. The peak includes the matrix and all vectors.")
