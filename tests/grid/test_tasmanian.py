"""Compares every rule and order with Tasmanian, entry for entry. It needs a Python that has Tasmanian and NumPy."""

import itertools
import os
import random
import shlex
import subprocess
import unittest
from typing import NamedTuple

import numpy as np
import Tasmanian

LOCAL = list(itertools.product(("localp", "localp-zero", "localp-boundary", "semi-localp"), (0, 1, 2, 3)))
GAUSS = {"gauss-legendre": np.polynomial.legendre.leggauss, "gauss-hermite": np.polynomial.hermite.hermgauss}
GLOBAL = ("clenshaw-curtis", "clenshaw-curtis-zero", "gauss-patterson", *GAUSS)
OTHER = [(rule, 1) for rule in ("wavelet", "leja", "rleja", "fourier", *GLOBAL)]
DEPTHS = {1: 6, 2: 5, 3: 4, 4: 3, 5: 3, 6: 2}
BOX = (-0.5, 3.5)


def their_grid(rule, order, dimension, depth, box, outputs=0, weights=(), limits=()):
    size, levels = (dimension, outputs, depth), {"liLevelLimits": list(limits)}
    if (rule, order) in LOCAL:
        grid = Tasmanian.makeLocalPolynomialGrid(*size, order, rule, **levels)
    elif rule == "wavelet":
        grid = Tasmanian.makeWaveletGrid(*size, order, **levels)
    elif rule == "fourier":
        grid = Tasmanian.makeFourierGrid(*size, "level", list(weights), **levels)
    else:
        grid = (Tasmanian.makeSequenceGrid if "leja" in rule else Tasmanian.makeGlobalGrid)(*size, "level", rule, list(weights), **levels)
    if box and rule == "gauss-hermite":  # its transform is the a and b of exp(-b (x - a)^2)
        box = ((box[0] + box[1]) / 2, 4 / (box[1] - box[0]) ** 2)
    if box:
        grid.setDomainTransform(np.array([box] * dimension))
    return grid


def options(rule, order, dimension, depth, box):
    low, high = box or (0 if rule == "fourier" else -1, 1)
    line = f"-skua_grid_rule {rule} -skua_grid_order {order} -skua_grid_dim {dimension} -skua_grid_depth {depth} -domain {low},{high}"
    return line + (f" -skua_grid_lower {low} -skua_grid_upper {high}" if box else "")


def our_arrays(lines):
    text = "".join(f"{line}\n" for line in lines)
    data = np.frombuffer(subprocess.check_output(shlex.split(os.environ["SKUA_GRID_DUMP"]), input=text.encode(), timeout=500))
    while data.size:
        array, data = np.split(data[1:], [int(data[0])])
        yield array


class Study(NamedTuple):
    case: tuple
    weights: tuple
    limits: tuple
    steps: int = 0
    how: int = 0
    tolerance: float = 0

    def options(self, seed):
        line = f"{options(*self.case)} -study {seed} -steps {self.steps} -how {self.how} -tolerance {self.tolerance}"
        for name, numbers in (("axis_weights", self.weights), ("level_limits", self.limits)):
            line += f" -skua_grid_{name} {','.join(map(str, numbers))}" if numbers else ""
        return line


def random_study(rng, rule, order, most_depth):
    """Tasmanian has no weights for the axes of local polynomials and wavelets."""
    dimension = rng.randint(1, 3 if rule == "wavelet" or order == 0 else 4)
    depth = rng.randint(1, min(most_depth, 4 - dimension if rule == "wavelet" else DEPTHS[dimension]))
    has_weights = (rule, order) in OTHER[1:] and rng.random() < 0.6
    weights = tuple(rng.randint(2, 5) for _ in range(dimension)) if has_weights else ()
    limits = tuple(rng.choice((-1, -1, 1, 2, 4)) for _ in range(dimension)) if rng.random() < 0.5 else ()
    return Study((rule, order, dimension, depth, rng.choice((None, BOX))), weights, limits)


def assert_agree(name, ours, theirs, tolerance=1e-12):
    """Relative to the largest entry."""
    np.testing.assert_allclose(ours, np.ravel(theirs), rtol=0, atol=tolerance * np.abs(theirs).max(initial=1), err_msg=name)


class Agreement(unittest.TestCase):
    def compare(self, cases, tolerance):
        arrays = our_arrays(options(*case) for case in cases)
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

    def compare_studies(self, studies):
        arrays = our_arrays(study.options(seed + 1) for seed, study in enumerate(studies))
        refined = inexact = 0
        for study in studies:
            samples = [(next(arrays), next(arrays)) for _ in range(study.steps + 1)]
            nodes, coefficients, weights, integrals, points, gradients = itertools.islice(arrays, 6)
            rule, _, dimension, *_ = study.case
            of_weights = 1e-11 if rule in GAUSS else 1e-12  # Tasmanian's own are off by up to 8e-13 on each axis; NumPy's are not
            refined += samples[-1][0].size > 0
            with self.subTest(study=study):
                grid = their_grid(*study.case, 2, study.weights, study.limits)
                for step, (needed, values) in enumerate(samples):
                    if step:
                        grid.setSurplusRefinement(study.tolerance, -1, ("classic", "parents")[study.how])
                    assert_agree(f"nodes of step {step}", needed, grid.getNeededPoints())
                    if needed.size:
                        grid.loadNeededValues(values.reshape(-1, 2).copy())
                assert_agree("nodes", nodes, grid.getPoints())
                values = grid.getLoadedValues()
                if study.steps and np.abs(grid.evaluateBatch(grid.getPoints()) - values).max() > 1e-9:
                    # Tasmanian misses its own values where no chain of parents leads from a node to one of its ancestors.
                    inexact += 1
                    grid.setHierarchicalCoefficients(coefficients.reshape(-1, 2).copy())
                    assert_agree("values", values.ravel(), grid.evaluateBatch(grid.getPoints()))
                    assert_agree("quadrature", weights @ values, grid.integrate())
                else:
                    assert_agree("weights", weights, grid.getQuadratureWeights(), of_weights)
                if rule != "fourier":
                    assert_agree("coefficients", coefficients, grid.getHierarchicalCoefficients())
                assert_agree("integrals", integrals, grid.integrate(), of_weights)
                inner = points.reshape(-1, dimension)[3:]  # the first three are on kinks
                assert_agree("gradients", gradients[3 * 2 * dimension :], [grid.differentiate(x.copy()) for x in inner])
        self.assertGreater(refined, len(studies) / 2)
        self.assertLess(inexact, len(studies) / 8)

    def test_weights_integrals_and_gradients_on_random_grids(self):
        rng = random.Random(1)
        self.compare_studies([random_study(rng, *rule, 4) for rule in LOCAL * 2 + OTHER * 6])

    def test_the_deepest_gauss_rules(self):
        cases = [(rule, 1, 1, depth, None) for rule in GAUSS for depth in (4, 127)] + [("gauss-patterson", 1, 1, 8, None)]
        arrays = our_arrays(Study(case, (), ()).options(1) for case in cases)
        for case in cases:
            nodes, _, _, _, weights, *_ = itertools.islice(arrays, 8)
            if case[0] in GAUSS:
                expected = GAUSS[case[0]](case[3] + 1)
                nodes, weights = np.sort(nodes), weights[np.argsort(nodes)]
            else:
                grid = their_grid(*case)
                expected = grid.getPoints(), grid.getQuadratureWeights()
            assert_agree(f"nodes of {case}", nodes, expected[0], 1e-15)
            assert_agree(f"weights of {case}", weights, expected[1], 1e-13)

    def test_refinements_of_random_grids(self):
        rng = random.Random(2)
        rules = itertools.product([*LOCAL, OTHER[0], OTHER[0]], (0, 1))
        studies = [random_study(rng, *rule, 2)._replace(steps=3, how=how, tolerance=rng.choice((3e-2, 1e-2))) for rule, how in rules]
        self.compare_studies(studies)


if __name__ == "__main__":
    unittest.main()
