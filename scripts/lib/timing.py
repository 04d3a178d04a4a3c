"""Runs the benchmark programs, and prints their times as rows of a table."""

from __future__ import annotations

import os
import shlex
import subprocess
from dataclasses import dataclass


class Failure(Exception):
    """A benchmark that did not finish. Its text is for the user."""


@dataclass(frozen=True)
class Result:
    seconds: float
    moved: float  # bytes


def on_ranks(ranks: int, command: list[str]) -> list[str]:
    return [*shlex.split(os.environ.get("MPIEXEC", "mpiexec")), "-n", str(ranks), *command] if ranks > 1 else command


def output_of(command: list[str]) -> str:
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        raise Failure(f"{shlex.join(command)} failed:\n{run.stderr}")
    return run.stdout


def results_in(output: str) -> dict[str, Result]:
    rows = [line.split("\t") for line in output.splitlines() if line.startswith("result\t")]
    return {work: Result(float(seconds), float(moved)) for _, work, seconds, moved in rows}


def results_of(command: list[str]) -> dict[str, Result]:
    return results_in(output_of(command))


def measure(command: list[str], problem: str, side: int, work: str) -> dict[str, Result]:
    return results_of([*command, "-problem", problem, "-m", str(side), "-work", work])


def scaled(side: int, scale: float) -> int:
    return max(2, round(side * scale))


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 0.01 else f"{seconds * 1e3:.1f} ms"


def print_row(cells: list[str]) -> None:
    print(f"| {cells[0]:<58} | " + " | ".join(f"{cell:>12}" for cell in cells[1:]) + " |", flush=True)


def print_heading(titles: list[str]) -> None:
    print_row(titles)
    print_row(["---", *["---:"] * (len(titles) - 1)])
