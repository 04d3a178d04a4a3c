"""The Python module's grids. test_python.py runs this with petsc4py."""

import ctypes
import gc
import importlib.util
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

import petsc4py

petsc4py.init(sys.argv)
# ruff: noqa: E402 - PETSc must start first
import numpy as np
import skua
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal
from petsc4py import PETSc

WORLD, ROOT = MPI.COMM_WORLD, Path(__file__).resolve().parents[2]
EPSILON = np.finfo(PETSc.RealType).eps
POINTS = np.random.default_rng(WORLD.rank).random((7 - 7 * WORLD.rank, 2)).astype(PETSc.RealType)  # the second rank has none


def model(x):
    return np.stack([x[:, 0] ** 2 * x[:, 1], 1 + x[:, 0] + 2 * x[:, 1]], axis=1)


def gradient(x):
    return np.stack([2 * x[:, 0] * x[:, 1], x[:, 0] ** 2, 1 + 0 * x[:, 0], 2 + 0 * x[:, 0]], axis=1).reshape(-1, 2, 2)


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected), (np.shape(actual), np.shape(expected))
    assert_allclose(actual, expected, rtol=0, atol=1000 * EPSILON)


class Foreign:
    """An array that offers DLPack alone, as another library's does."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Calls(unittest.TestCase):
    def setUp(self):
        self.grid = skua.Grid("semi-localp", order=2, dimension=2, depth=2)
        self.grid.setBox(0, [1, 1])
        self.values = model(self.grid.getNodes())
        self.coefficients = self.grid.interpolate(self.values)

    def tearDown(self):
        self.grid.destroy()

    def test_the_module_calls_each_function_of_the_header(self):
        public = set(re.findall(r"PetscErrorCode (Skua\w+)\(", (ROOT / "include/skua/grid.h").read_text()))
        called = set(re.findall(r'"(Skua\w+)"', (ROOT / "python/skua/grid.py").read_text()))
        self.assertEqual(public - called, {"SkuaGridDestroy", "SkuaGridComputeDense", "SkuaGridCreateCSR", "SkuaGridDestroyCSR"})

    def test_values_and_gradients_are_numpy_arrays(self):
        assert_close(self.grid.evaluate(self.coefficients, POINTS), model(POINTS))
        assert_close(self.grid.evaluateGradient(self.coefficients, POINTS), gradient(POINTS))
        assert_close(self.grid.evaluate(self.coefficients[:, 1], np.asfortranarray(POINTS)), model(POINTS)[:, 1:])
        samples = np.random.default_rng(WORLD.rank).random((200, 2))
        assert_allclose(self.grid.fit(samples, model(samples)), self.coefficients, atol=np.sqrt(EPSILON))
        self.assertEqual(self.grid.createMatrix(POINTS).getSize(), (7, 13))

    def test_statistics_have_their_closed_forms(self):
        assert_close(WORLD.allreduce(self.grid.getWeights() @ self.values), [1 / 6, 2.5])
        assert_close(self.grid.integrate(self.coefficients), [1 / 6, 2.5])
        assert_close(self.grid.computeMoments(self.coefficients), [[1 / 6, 2.5], [7 / 180, 5 / 12]])
        assert_close(self.grid.computeSobol(self.coefficients), [[[4 / 7, 5 / 21], [0.2, 0.8]], [[16 / 21, 3 / 7], [0.2, 0.8]]])
        normal = skua.Grid("gauss-hermite", dimension=2, depth=3)
        normal.setNormal([1, 2], 0.5)
        assert_close(normal.computeMoments(normal.interpolate(model(normal.getNodes())[:, 1])), [[6], [1.25]])

    def test_the_settings_of_the_axes_choose_the_nodes(self):
        grid = skua.Grid("leja", dimension=2, depth=3)
        grid.setAxisWeights([1, 2])
        grid.setLevelLimits([2, -1])
        assert_array_equal(grid.getIndices(), [[0, 0], [0, 1], [1, 0], [1, 1], [2, 0]])
        grid.setIndices([[0, 0], [3, 1]])
        self.assertEqual((grid.dimension, grid.size), (2, 2))

    def test_a_refinement_merges_the_new_values_with_the_old(self):
        nodes, count = self.grid.refine(self.values, self.coefficients, 0, skua.Refinement.PARENTS_FIRST)
        self.assertEqual((count, WORLD.allreduce(len(nodes))), (16, 16))
        with self.assertRaisesRegex(skua.Error, "added values is NaN"):
            self.grid.addNodes(np.nan * model(nodes), self.values)
        values = self.grid.addNodes(model(nodes), self.values)
        assert_array_equal(values, model(self.grid.getNodes()))

    def test_a_saved_grid_comes_back_and_a_bad_save_spares_the_file(self):
        with tempfile.TemporaryDirectory() as own:
            file = Path(WORLD.bcast(own), "grid")
            self.grid.save(file, self.coefficients)
            with self.assertRaisesRegex(skua.Error, "coefficients is NaN"):
                self.grid.save(file, np.nan * self.coefficients)
            WORLD.barrier()
            grid, coefficients = skua.Grid.load(file, MPI.COMM_SELF)
            assert_close(grid.evaluate(coefficients, POINTS), model(POINTS))
            WORLD.barrier()
            self.grid.save(file)
            self.assertIsNone(skua.Grid.load(file)[1])
            if WORLD.rank == 0:
                os.truncate(file, 100)
            with self.assertRaisesRegex(skua.Error, "is cut short"):
                skua.Grid.load(file)
            with self.assertRaisesRegex(skua.Error, "absent"):
                skua.Grid.load(file.with_name("absent"), MPI.COMM_SELF)
            WORLD.barrier()

    def test_a_surrogate_is_a_pointer_for_a_residuals_constants(self):
        class Material(ctypes.Structure):
            _fields_ = (("law", skua.Surrogate),)

        surrogate = self.grid.createSurrogate(self.coefficients)
        self.assertEqual(bytes(Material(surrogate)), bytes(surrogate))
        self.assertTrue(surrogate)
        surrogate.destroy()
        self.assertFalse(surrogate)

    def test_device_arrays_pass_by_dlpack_and_outlive_their_wrapper(self):
        if not isinstance(self.grid.evaluate(self.coefficients, Foreign(POINTS)), skua.DeviceArray):
            self.skipTest("NumPy's arrays stand in for a device's only under a CPU back end")
        result = self.grid.evaluateGradient(Foreign(self.coefficients), Foreign(POINTS))
        views = [np.from_dlpack(result) for _ in range(2)]
        self.assertEqual(views[0].ctypes.data, views[1].ctypes.data)
        del result
        gc.collect()
        others = [self.grid.evaluateGradient(0 * self.coefficients, Foreign(POINTS)) for _ in range(3)]  # would reuse its memory
        assert_close(views[0], gradient(POINTS))
        assert_close(np.from_dlpack(others[0]), 0 * gradient(POINTS))
        chained = self.grid.evaluate(self.coefficients / 4, Foreign(POINTS))
        assert_close(np.from_dlpack(self.grid.evaluate(self.coefficients, chained)), model(model(POINTS) / 4))
        assert_close(self.grid.interpolate(Foreign(self.values)), self.coefficients)

        with self.assertRaisesRegex(skua.Error, "point 1 is 2"):
            self.grid.evaluate(self.coefficients, Foreign(np.array([[0, 0], [2, 0]], PETSc.RealType)))
        with self.assertRaisesRegex(TypeError, "must be float"):
            self.grid.evaluate(self.coefficients, Foreign(np.zeros((3, 2), int)))
        with self.assertRaisesRegex(ValueError, "must be contiguous"):
            self.grid.evaluate(self.coefficients, Foreign(np.zeros((2, 3), PETSc.RealType).T))
        with self.assertRaisesRegex(ValueError, r"on the DLPack device \(2, 0\)"):
            self.grid.evaluate(self.coefficients, Foreign(POINTS, (2, 0)))

    @unittest.skipUnless(importlib.util.find_spec("cupy"), "needs CuPy")
    def test_cupys_arrays_pass_in_the_order_of_its_stream_and_are_not_copied(self):
        if isinstance(self.grid.evaluate(self.coefficients, Foreign(POINTS)), skua.DeviceArray):
            self.skipTest("Skua has a CPU back end")
        cupy = importlib.import_module("cupy")
        with cupy.cuda.Stream(non_blocking=True):
            busy = cupy.ones((8192, 8192))
            points = cupy.asarray(POINTS) * (busy @ busy)[0, 0] / 8192  # not ready for some time
            result = self.grid.evaluateGradient(cupy.asarray(self.coefficients), points)
            views = [cupy.from_dlpack(result) for _ in range(2)]
            self.assertEqual(views[0].data.ptr, views[1].data.ptr)
            del result
            gc.collect()
            other = self.grid.evaluateGradient(0 * self.coefficients, points)  # would reuse its memory
            assert_close(views[0].get(), gradient(POINTS))
            assert_close(cupy.from_dlpack(other).get(), 0 * gradient(POINTS))
            assert_close(self.grid.interpolate(cupy.asarray(self.values)), self.coefficients)

    def test_bad_shapes_are_named(self):
        with self.assertRaisesRegex(ValueError, r"shape \(2, 3\), and need \(points, 2\)"):
            self.grid.evaluate(self.coefficients, np.zeros((2, 3)))
        with self.assertRaisesRegex(ValueError, "one for each of the 2 axes"):
            self.grid.setBox([0, 0, 0], 1)
        with self.assertRaisesRegex(skua.Error, "has 2 rows on all ranks together, and the grid needs 13"):
            self.grid.interpolate(np.zeros((13, 2)).T if WORLD.rank == 0 else np.zeros((0, 13)))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], failfast=True)
