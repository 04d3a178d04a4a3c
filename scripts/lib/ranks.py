"""Measures what several ranks cost, and models a solve on more GPUs than there are."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .timing import Result, duration, measure, on_ranks, print_heading, print_row, results_of, scaled

RANKS = (1, 2, 4)
SIDES = (64, 128, 200)
GPUS_OF_A_NODE = 8
GPUS_OF_CLUSTERS = (64, 4096)
ASSUMED_RATE = 25e9  # bytes a second from one GPU to others, which one card cannot show: PCIe 4's, or a network's of 200 Gbit/s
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


def print_model(skua: list[str], halos: dict[int, dict[str, Result]], sides: list[int]) -> None:
    """Weak scaling of CG + Jacobi. Ranks that share a GPU wait for each other's kernels, so those are taken from one rank."""
    ipc, host, network = Link.fit(halos[2], "IPC halo"), Link.fit(halos[1], "host halo"), Link.fit(halos[2], "messages")
    sum_over_two = halos[2]["a sum over the ranks"].seconds
    print("\nA MODEL, not a measurement: an iteration of CG + Jacobi with a cube on each GPU, and its share of one GPU's speed.")
    print(f"By IPC on one card: {ipc}. From GPU to GPU, ASSUMED: {ASSUMED_RATE / 1e9:.0f} GB/s. Through the host: {host}.")
    print(f"MPI's messages: {network}. A sum over P ranks: {duration(sum_over_two)} × log2 P.\n")
    between_nodes = (f"{gpus}, {way}" for way in ("GPU-aware MPI", "host") for gpus in GPUS_OF_CLUSTERS)
    print_heading(["Rows a GPU", "1 GPU", f"{GPUS_OF_A_NODE}, IPC", *between_nodes])
    for side in sides:
        alone = {work: result.seconds for work, result in measure(skua, "stencil7", side, "mult,cg").items()}
        faces = 6 * 8 * side**2
        fixed = alone["CG + Jacobi"] + halos[1][f"ghosts' multiply, side {side}"].seconds
        # Messages travel while the rank's own block multiplies. By IPC the packing kernel carries the entries, so nothing hides that.
        by_ipc = ipc.seconds(faces) + faces / ASSUMED_RATE
        by_mpi = host.latency + ipc.seconds(faces) + max(0.0, network.latency + faces / ASSUMED_RATE - alone["MatMult"])
        by_host = host.seconds(faces) + max(0.0, network.seconds(faces) - alone["MatMult"])
        cases = [(by_ipc, GPUS_OF_A_NODE), *((halo, gpus) for halo in (by_mpi, by_host) for gpus in GPUS_OF_CLUSTERS)]
        times = [fixed + halo + SUMS_AN_ITERATION * sum_over_two * math.log2(gpus) for halo, gpus in cases]
        print_row([f"{side}³", duration(alone["CG + Jacobi"]), *(f"{duration(t)}, {alone['CG + Jacobi'] / t:.0%}" for t in times)])


def compare_ranks(skua: list[str], halo: list[str], scale: float) -> None:
    sides = [scaled(side, scale) for side in SIDES]
    cubes = ["-sides", ",".join(map(str, sides))]
    halos = {ranks: results_of(on_ranks(ranks, halo + (cubes if ranks == 1 else []))) for ranks in RANKS}
    print_heading(["Work", *(f"{ranks} rank{'s' * (ranks > 1)}" for ranks in RANKS)])
    for work in halos[1]:
        print_row([work, *(duration(halos[ranks][work].seconds) if work in halos[ranks] else "" for ranks in RANKS)])
    solves = {ranks: measure(on_ranks(ranks, skua), "stencil7", sides[-1], "mult,cg") for ranks in RANKS}
    for work in solves[1]:
        print_row([f"{work}, {sides[-1]}³ in all", *(duration(solves[ranks][work].seconds) for ranks in RANKS)])
    print_model(skua, halos, sides)
