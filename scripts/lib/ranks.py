"""Measures what several ranks cost, and models a solve on more GPUs than there are."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .timing import Result, duration, measure, on_ranks, print_heading, print_row, results_of, scaled

RANKS = (1, 2, 4)
MODELLED_GPUS = (8, 64, 512, 4096)
SUMS_AN_ITERATION = 3  # of CG: p . Ap, |z| and z . r


@dataclass(frozen=True)
class Link:
    """What carries a halo, as a latency and a time for each byte."""

    latency: float
    per_byte: float

    @staticmethod
    def fit(results: dict[str, Result], kind: str) -> Link:
        """The line through the shortest and the longest of that kind."""
        least, *_, most = (result for work, result in results.items() if work.startswith(kind))
        return Link(least.seconds, (most.seconds - least.seconds) / (most.moved - least.moved))

    def seconds(self, size: float) -> float:
        return self.latency + size * self.per_byte

    def __str__(self) -> str:
        return f"{duration(self.latency)}, and {1e-9 / self.per_byte:.1f} GB/s"


def print_model(skua: list[str], halos: dict[int, dict[str, Result]], scale: float) -> None:
    """Weak scaling of CG + Jacobi. Ranks that share a GPU wait for each other, so the device's part is taken from one rank."""
    device, network = Link.fit(halos[1], "halo"), Link.fit(halos[2], "messages")
    sum_over_two = halos[2]["a sum over the ranks"].seconds
    print("\nA MODEL, not a measurement: an iteration of CG + Jacobi with a cube on each GPU, and its share of one GPU's speed.")
    print(f"Through the host: {device}. Between ranks: {network}. A sum over P ranks: {duration(sum_over_two)} × log2 P.\n")
    print_heading(["Rows a GPU", "1 GPU", *(f"{gpus} GPUs" for gpus in MODELLED_GPUS)])
    for side in (scaled(side, scale) for side in (64, 128, 200)):
        alone = {work: result.seconds for work, result in measure(skua, "stencil7", side, "mult,cg,vectors").items()}
        faces = 6 * 8 * side**2
        # The messages travel while the rank's own block multiplies. That multiply no longer brings its dot product.
        fixed = alone["CG + Jacobi"] + alone["dot"] + device.seconds(faces) + max(0.0, network.seconds(faces) - alone["MatMult"])
        times = [fixed + SUMS_AN_ITERATION * sum_over_two * math.log2(gpus) for gpus in MODELLED_GPUS]
        print_row([f"{side}³", duration(alone["CG + Jacobi"]), *(f"{duration(t)}, {alone['CG + Jacobi'] / t:.0%}" for t in times)])


def compare_ranks(skua: list[str], halo: list[str], scale: float) -> None:
    side = scaled(200, scale)
    solves = {ranks: measure(on_ranks(ranks, skua), "stencil7", side, "mult,cg") for ranks in RANKS}
    halos = {ranks: results_of(on_ranks(ranks, halo)) for ranks in RANKS}
    print_heading(["Work", *(f"{ranks} rank{'s' * (ranks > 1)}" for ranks in RANKS)])
    for table, suffix in ((solves, f", {side}³ in all"), (halos, "")):
        for work in table[1]:
            print_row([work + suffix, *(duration(table[ranks][work].seconds) for ranks in RANKS)])
    print_model(skua, halos, scale)
