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

    def growth(self):
        """F(u) = PARAMETER u"""
        residual = skua.Residual.createElements(self.u, skua.Kernel.load(LIBRARY, "scale"), np.arange(*self.u.owner_range)[:, None])
        residual.setParameters(PARAMETER)
        return residual

    def test_terms_data_and_records(self):
        self.residual.addElements(skua.Kernel.load(LIBRARY, "scale"), np.arange(*self.u.owner_range)[:, None])
        points = self.residual.createPointVector(0, 1)
        points.set(4)
        self.residual.setData(0, points)
        forces = 4 * SCALE * PARAMETER * (DIFFERENCE @ U) ** 3
        self.residual.computeFunction(self.u, self.f)
        self.check(self.f, DIFFERENCE.T @ forces + PARAMETER * U)
        self.residual.computeRecords(0, self.u, points)
        np.testing.assert_allclose(points.array_r, forces[MPI.COMM_WORLD.rank :: MPI.COMM_WORLD.size])

    def test_objectives_and_gradients(self):
        growth, by_parameter = self.growth(), PETSc.Vec().createMPI(1)
        self.assertAlmostEqual(growth.computeObjective(self.u), PARAMETER * U.sum())
        growth.computeGradient(self.u, vector(RATE), skua.Variable.UNKNOWNS, self.f)
        self.check(self.f, PARAMETER * RATE)
        growth.computeGradient(self.u, None, skua.Variable.PARAMETERS, by_parameter)
        self.assertAlmostEqual(by_parameter.sum(), U.sum())

    def test_a_mass_matrix_divides_the_right_side(self):
        ts, mass = PETSc.TS().create(), PETSc.Mat().createAIJ([self.u.sizes] * 2, nnz=1)
        mass.setDiagonal(vector(RATE))
        skua.setRightSide(ts, self.growth())
        skua.setMassMatrix(ts, mass)
        ts.computeRHSFunction(0, self.u, self.f)
        self.check(self.f, PARAMETER * U / RATE)

    def test_a_right_side_and_its_adjoint(self):
        """A step of Euler's method is u (1 + p h)."""
        ts, weights, by_parameter = PETSc.TS().create(), vector(RATE), PETSc.Vec().createMPI(1)
        skua.setRightSide(ts, self.growth())
        skua.setAdjointVariable(ts, skua.Variable.PARAMETERS)
        ts.setType("rk")
        ts.setRKType("1fe")
        ts.setTimeStep(0.5)
        ts.setMaxSteps(1)
        ts.setExactFinalTime(PETSc.TS.ExactFinalTime.STEPOVER)
        ts.setSaveTrajectory()
        ts.solve(self.u)
        self.check(self.u, U * (1 + PARAMETER * 0.5))
        ts.setCostGradients([weights], [by_parameter])
        ts.adjointSolve()
        self.assertAlmostEqual(by_parameter.sum(), 0.5 * RATE @ U)

    def test_tao_gets_an_objective_and_its_gradient(self):
        """The springs' solution does not depend on p, so the objective is p times its sum."""
        self.residual.setConstants(Constants(1, SCALE))
        self.residual.setDirichlet([0, 3], [0, 31])
        snes, tao, p = PETSc.SNES().create(), PETSc.TAO().create(), PETSc.Vec().createMPI(1)
        skua.setResidual(snes, self.residual)
        p.set(2)
        tao.setSolution(p)
        skua.setObjective(tao, snes, self.u, self.growth(), skua.Variable.PARAMETERS)
        gradient = p.duplicate()
        self.assertAlmostEqual(tao.computeObjectiveGradient(p, gradient), 2 * 71, places=3)
        self.assertAlmostEqual(gradient.sum(), 71, places=3)

    def test_cells_and_faces_of_a_plex(self):
        dm = PETSc.DMPlex().createBoxMesh([2, 2], upper=(2, 3), simplex=False, comm=PETSc.COMM_SELF)
        dm.setField(0, PETSc.FE().createLagrange(2, 1, False, 1, 1, comm=PETSc.COMM_SELF))
        dm.createDS()
        cell, face = (skua.Kernel.load(LIBRARY, name) for name in ("cell", "face"))
        residual, u = skua.Residual.createPlex(dm, cell), dm.createGlobalVec()
        del dm
        self.assertAlmostEqual(residual.computeObjective(u), 6)
        residual.addPlex(face, "Face Sets", 2)  # the right side
        self.assertAlmostEqual(residual.computeObjective(u), 6 + 3)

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
