"""Times whole runs of an unmodified program, PETSc's KSP tutorial 45, with and without skua-run."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from pathlib import Path

from .timing import Failure, on_ranks, output_of, print_heading, print_row, scaled

CG = ["-ksp_type", "cg", "-pc_type"]
SOLVERS = {
    "CG + Jacobi": [*CG, "jacobi"],
    "default": [],
    "CG + GAMG, substituted": [*CG, "gamg", "-skua_substitute"],
    "CG + SOR": [*CG, "sor"],
    "CG + GAMG": [*CG, "gamg"],
}
# Ranks and sides: problems that stay on the host, and then the smallest that go to the GPU, where a loss is likeliest.
SWEEP = [(1, 10), (16, 10), (16, 64), (1, 72), (4, 100), (16, 142)]


@dataclass(frozen=True, order=True)
class Run:
    wall: float
    solve: float
    side: str  # where the outermost solve ran


class Tutorial:
    def __init__(self, build: Path) -> None:
        self.program, self.wrapper = build / "tests/tutorial_45", build / "skua-run"
        if not self.program.exists():
            raise Failure(f"there is no {self.program}. It is built with the tests, if PETSc's examples are installed")

    def run(self, ranks: int, side: int, options: list[str], *, skua: bool) -> Run:
        grid = [word for axis in "xyz" for word in (f"-da_grid_{axis}", str(side))]
        command = [str(self.program), *grid, *options, "-log_view"]
        start = time.perf_counter()
        output = output_of(on_ranks(ranks, [str(self.wrapper), *command, "-skua_view"] if skua else command))
        wall = time.perf_counter() - start
        solve = re.search(r"(?m)^KSPSolve +\S+ +\S+ +(\S+)", output)
        if not solve:
            raise Failure("-log_view printed no time for KSPSolve")
        return Run(wall, float(solve[1]), "GPU" if re.search(r"skua: solver \(.* on the device", output) else "host")

    def compare(self, ranks: int, side: int, options: list[str], rounds: int) -> tuple[Run, Run]:
        """The best runs without Skua and with it, which take turns."""
        runs = [[self.run(ranks, side, options, skua=skua) for skua in (False, True)] for _ in range(rounds)]
        return min(plain for plain, _ in runs), min(ours for _, ours in runs)


def time_programs(build: Path, ranks: int, scale: float) -> None:
    tutorial, side = Tutorial(build), scaled(160, scale)
    print_heading([f"Solver, {side}³ on {ranks} ranks", "Without", "skua-run", "Ratio", "KSPSolve", "on one rank"])
    for name, options in list(SOLVERS.items())[:3]:
        plain, ours = tutorial.compare(ranks, side, options, rounds=2)
        alone = tutorial.run(1, side, options, skua=True)
        times = [f"{plain.wall:.2f} s", f"{ours.wall:.2f} s", f"{plain.wall / ours.wall:.2f}×"]
        print_row([name, *times, f"{ours.solve:.3f} s", f"{alone.solve:.3f} s"])


def sweep_programs(build: Path, most_ranks: int, scale: float) -> None:
    tutorial = Tutorial(build)
    print_heading(["Solver, size and ranks", "Without", "skua-run", "Difference", "Solved on"])
    for ranks, side in ((min(ranks, most_ranks), scaled(side, scale)) for ranks, side in SWEEP):
        for name, options in SOLVERS.items():
            plain, ours = tutorial.compare(ranks, side, options, rounds=1)
            times = [f"{plain.wall:.2f} s", f"{ours.wall:.2f} s", f"{ours.wall - plain.wall:+.2f} s"]
            print_row([f"{name}, {side}³, {ranks}", *times, ours.side])
