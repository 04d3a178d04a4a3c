"""Compares every rule and order with Tasmanian, entry for entry. It needs a Python that has Tasmanian and NumPy."""

import itertools
import os
import shlex
import subprocess
import unittest

import numpy as np
import Tasmanian

LOCAL = list(itertools.product(("localp", "localp-zero", "localp-boundary", "semi-localp"), (0, 1, 2)))
OTHER = [(rule, 1) for rule in ("wavelet", "leja", "rleja", "fourier", "clenshaw-curtis", "clenshaw-curtis-zero", "gauss-legendre")]
DEPTHS = {1: 6, 2: 5, 3: 4, 4: 3, 5: 3, 6: 2}
BOX = (-0.5, 3.5)


def their_grid(rule, order, dimension, depth, box):
    if (rule, order) in LOCAL:
        grid = Tasmanian.makeLocalPolynomialGrid(dimension, 0, depth, order, rule)
    elif rule == "wavelet":
        grid = Tasmanian.makeWaveletGrid(dimension, 0, depth, order)
    elif rule == "fourier":
        grid = Tasmanian.makeFourierGrid(dimension, 0, depth, "level")
    else:
        grid = (Tasmanian.makeSequenceGrid if "leja" in rule else Tasmanian.makeGlobalGrid)(dimension, 0, depth, "level", rule)
    if box:
        grid.setDomainTransform(np.array([box] * dimension))
    return grid


def our_arrays(cases):
    lines = []
    for rule, order, dimension, depth, box in cases:
        low, high = box or (0 if rule == "fourier" else -1, 1)
        lines.append(f"-skua_grid_rule {rule} -skua_grid_order {order} -skua_grid_dim {dimension} -skua_grid_depth {depth}")
        lines[-1] += f" -domain {low},{high}" + (f" -skua_grid_lower {low} -skua_grid_upper {high}\n" if box else "\n")
    data = np.frombuffer(subprocess.check_output(shlex.split(os.environ["SKUA_GRID_DUMP"]), input="".join(lines).encode(), timeout=500))
    while data.size:
        array, data = np.split(data[1:], [int(data[0])])
        yield array


class Agreement(unittest.TestCase):
    def compare(self, cases, tolerance):
        arrays = our_arrays(cases)
        for case in cases:
            nodes, points, doubles, singles = itertools.islice(arrays, 4)
            with self.subTest(case=case):
                grid = their_grid(*case)
                theirs = grid.evaluateHierarchicalFunctions(points.reshape(-1, case[2]).copy()).ravel().view(float)
                np.testing.assert_allclose(nodes, grid.getPoints().ravel(), rtol=tolerance, atol=tolerance)
                np.testing.assert_allclose(doubles, theirs, rtol=tolerance, atol=tolerance)
                np.testing.assert_allclose(singles, theirs, rtol=1e-4, atol=1e-4)

    def test_every_rule_and_order_in_one_to_six_dimensions(self):
        sizes = [*DEPTHS.items(), (2, 0)]
        self.compare([(*rule, *size, box) for rule in LOCAL + OTHER for size in sizes for box in (None, BOX)], 1e-12)

    def test_the_benchmarks_grid_and_deep_sequences(self):
        self.compare([("localp", 1, 6, 6, None), ("rleja", 1, 2, 24, None), ("gauss-legendre", 1, 2, 14, None)], 1e-12)
        self.compare([("leja", 1, 2, 24, None)], 1e-7)


if __name__ == "__main__":
    unittest.main()
