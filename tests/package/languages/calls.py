"""Calls each function of the Python module on springs.c, whose library is argv[1], and compares with the formulas."""

import ctypes
import gc
import sys
import unittest

import numpy as np
import skua
from mpi4py import MPI
from petsc4py import PETSc

LIBRARY = sys.argv.pop(1)
U, STIFFNESS, AUXILIARY, RATE = np.array([[0.0, 1, 3, 6], [2, 3, 5, 0], [1, 2, 3, 4], [4, 3, 2, 1]])
SCALE, PARAMETER, TIME, SHIFT = 0.5, 7, 2, 10
DIFFERENCE = np.eye(3, 4) - np.eye(3, 4, 1)
MASS = TIME * AUXILIARY * [1, 1, 1, 0]
FORCE = DIFFERENCE.T @ (STIFFNESS[:3] * SCALE * (DIFFERENCE @ U) ** 3)
JACOBIAN = DIFFERENCE.T @ np.diag(3 * STIFFNESS[:3] * SCALE * PARAMETER * (DIFFERENCE @ U) ** 2) @ DIFFERENCE + SHIFT * np.diag(MASS)


class Constants(ctypes.Structure):
    _fields_ = [("power", ctypes.c_int), ("scale", ctypes.c_double)]


def vector(values):
    v = PETSc.Vec().createMPI(4)
    v.array[:] = values[slice(*v.owner_range)]
    return v


class Calls(unittest.TestCase):
    def setUp(self):
        self.u, self.f = vector(U), vector(U)
        self.kernel = skua.Kernel.load(LIBRARY, "spring", MPI.COMM_WORLD)
        mine = np.arange(3)[MPI.COMM_WORLD.rank :: MPI.COMM_WORLD.size]
        self.residual = skua.Residual.createElements(self.u, self.kernel, np.array([mine, mine + 1]).T, STIFFNESS[mine])
        self.residual.setConstants(Constants(3, SCALE))
        self.residual.setParameters([PARAMETER])
        self.residual.setAuxiliary(vector(AUXILIARY))

    def check(self, v, expected):
        np.testing.assert_allclose(v.array_r, expected[slice(*v.owner_range)], rtol=1e-6, atol=1e-7)

    def test_values_and_derivatives(self):
        self.residual.setTime(TIME, vector(RATE), SHIFT)
        self.residual.computeFunction(self.u, self.f)
        self.check(self.f, PARAMETER * FORCE + MASS * RATE)
        self.residual.computeParameterDerivative(self.u, 0, self.f)
        self.check(self.f, FORCE)
        self.residual.applyJacobian(self.u, vector(RATE), self.f)
        self.check(self.f, JACOBIAN @ RATE)
        for J in (self.residual.createJacobian(), self.residual.createMatrixFree()):
            self.assertEqual(J.refcount, 1)
            self.residual.computeJacobian(self.u, J)
            J.mult(self.u, self.f)
            self.check(self.f, JACOBIAN @ U)

    def test_constants_may_be_a_record(self):
        self.residual.setConstants(np.array((3, 2 * SCALE), np.dtype([("power", "i4"), ("scale", "f8")], align=True)))
        self.residual.computeFunction(self.u, self.f)
        self.check(self.f, 2 * PARAMETER * FORCE)

    def test_a_snes_keeps_the_residual_that_python_has_dropped(self):
        self.residual.setConstants(Constants(1, SCALE))
        self.residual.setDirichlet([0, 3], [0, 31])
        snes = PETSc.SNES().create()
        skua.setResidual(snes, self.residual)
        del self.residual
        gc.collect()
        snes.solve(None, self.u)
        self.check(self.u, np.array([0, 15, 25, 31]))  # each spring stretches by 30 / stiffness

    def test_a_ts_takes_a_step(self):
        self.residual.setConstants(Constants(1, SCALE))
        self.residual.setDirichlet([3], 6)
        ts = PETSc.TS().create()
        skua.setResidual(ts, self.residual)
        ts.setType("beuler")
        ts.setTimeStep(TIME)
        ts.setMaxSteps(1)
        ts.setExactFinalTime(PETSc.TS.ExactFinalTime.STEPOVER)
        ts.solve(self.u)
        system = DIFFERENCE.T @ np.diag(STIFFNESS[:3] * SCALE * PARAMETER) @ DIFFERENCE + np.diag(MASS / TIME)
        system[3] = [0, 0, 0, 1]
        self.check(self.u, np.linalg.solve(system, MASS / TIME * U + [0, 0, 0, 6]))

    def test_mistakes_raise_and_do_not_crash(self):
        r, u, kernel = self.residual, self.u, self.kernel
        cases = [
            (skua.Error, "takes 1 parameters, and was given 2", lambda: r.setParameters([1, 2])),
            (PETSc.Error, "struct of 16 bytes, and was given 8", lambda: r.setConstants(1)),
            (TypeError, "expected a PETSc.Vec, and got ndarray", lambda: r.computeFunction(U, u)),
            (TypeError, "expected a PETSc.Mat", lambda: r.computeJacobian(u, u)),
            (TypeError, "expected a PETSc.SNES", lambda: skua.setResidual(PETSc.KSP(), r)),
            (TypeError, "expected a skua.Kernel", lambda: skua.Residual.createElements(u, "spring", [[0, 1]])),
            (TypeError, "expected integers", lambda: r.setDirichlet([0.5], 0)),
            (TypeError, "complex", lambda: r.setParameters([1j])),
            (OverflowError, "PetscInt", lambda: r.setDirichlet([2**63 + 1], 0)),
            (ValueError, "has not been created", lambda: r.computeFunction(PETSc.Vec(), u)),
            (ValueError, r"needs \(elements, 2\)", lambda: skua.Residual.createElements(u, kernel, [[0], [1]])),
            (ValueError, "data has 2 rows", lambda: skua.Residual.createElements(u, kernel, [[0, 1]], [1, 2])),
            (ValueError, "zero character", lambda: skua.Kernel.compile("a\0b", "spring")),
            (ValueError, "has been destroyed", lambda: (r.destroy(), r.createJacobian())),
        ]
        for kind, cause, mistake in cases:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                mistake()


if __name__ == "__main__":
    unittest.main()
