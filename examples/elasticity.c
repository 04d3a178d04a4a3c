static const char help[] = "Twists a neo-Hookean cube of hexahedra, which also sags under its weight.\n"
                           "  -n N        elements along a side\n"
                           "  -twist A    the angle of the top face, in radians\n";

#include "elasticity.h"
#include "options.h"

#include <skua.h>

extern const SkuaKernel neo_hookean;

/* Host memory for each unknown: its 81 entries in the Jacobian, with their share of the preconditioner and the vectors. */
enum { BYTES_AN_UNKNOWN = 81 * 40 };

static PetscErrorCode CheckSize(PetscInt n)
{
  const PetscLogDouble unknowns = 3 * pow((PetscLogDouble)n + 1, 3), needed = unknowns * BYTES_AN_UNKNOWN;
  PetscLogDouble       memory;
  PetscMPIInt          ranks;

  PetscFunctionBeginUser;
  PetscCheck(n >= 1 && n <= 400, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-n must be from 1 to 400");
  PetscCall(SkuaGetHostMemory(PETSC_COMM_WORLD, &memory));
  PetscCheck(needed <= memory, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-n %" PetscInt_FMT " needs %.1f GB of memory, and there is %.1f GB",
             n, needed / 1e9, memory / 1e9);
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const PetscLogDouble entries = 81 * unknowns / ranks;
  PetscCheck(entries < (PetscLogDouble)PETSC_MAX_INT, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "-n %" PetscInt_FMT
             " needs %.3g entries of the Jacobian on each rank, which is beyond this PETSc's %d-bit indices. Use more ranks",
             n, entries, (int)(8 * sizeof(PetscInt)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Nodes and elements are numbered along x, then y, then z. */
static PetscReal Coordinate(PetscInt n, PetscInt node, int d)
{
  for (; d > 0; d--) node /= n + 1;
  return (PetscReal)(node % (n + 1)) / n;
}

static PetscErrorCode CreateResidual(PetscInt n, Vec u, SkuaResidual *residual)
{
  PetscInt     total = n * n * n, count = PETSC_DECIDE, end, *unknowns;
  PetscScalar *positions;

  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &count, &total));
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscMalloc2(ELEMENT_UNKNOWNS * count, &unknowns, ELEMENT_UNKNOWNS * count, &positions));
  for (PetscInt e = end - count, k = 0; e < end; e++)
    for (int a = 0; a < CORNERS; a++) {
      const PetscInt node = e % n + (a & 1) + (n + 1) * (e / n % n + (a >> 1 & 1) + (n + 1) * (e / n / n + (a >> 2)));

      for (int d = 0; d < 3; d++, k++) {
        unknowns[k]  = 3 * node + d;
        positions[k] = Coordinate(n, node, d);
      }
    }
  PetscCall(SkuaResidualCreateElements(u, &neo_hookean, count, unknowns, ELEMENT_UNKNOWNS, positions, residual));
  PetscCall(PetscFree2(unknowns, positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts from an even twist, and holds the bottom and the top faces there. Also gives each unknown's coordinate. */
static PetscErrorCode Twist(PetscInt n, PetscReal twist, SkuaResidual residual, Vec u, Vec coordinates)
{
  PetscInt     first, end, count = 0, *fixed;
  PetscScalar *displacement, *position, *values;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(PetscMalloc2(end - first, &fixed, end - first, &values));
  PetscCall(VecGetArray(u, &displacement));
  PetscCall(VecGetArray(coordinates, &position));
  for (PetscInt i = first; i < end; i++) {
    const PetscReal x = Coordinate(n, i / 3, 0) - 0.5, y = Coordinate(n, i / 3, 1) - 0.5, z = Coordinate(n, i / 3, 2);
    const PetscReal moved[] = {x * cos(twist * z) - y * sin(twist * z) - x, x * sin(twist * z) + y * cos(twist * z) - y, 0};

    position[i - first]     = Coordinate(n, i / 3, (int)(i % 3));
    displacement[i - first] = moved[i % 3];
    if (z > 0 && z < 1) continue;
    fixed[count]    = i;
    values[count++] = moved[i % 3];
  }
  PetscCall(VecRestoreArray(coordinates, &position));
  PetscCall(VecRestoreArray(u, &displacement));
  PetscCall(SkuaResidualSetDirichlet(residual, count, fixed, values));
  PetscCall(PetscFree2(fixed, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG, with multigrid that knows the rigid-body modes. */
static PetscErrorCode CreateSolver(SkuaResidual residual, Vec coordinates, SNES *snes)
{
  MatNullSpace modes;
  Mat          J;
  KSP          ksp;
  PC           pc;

  PetscFunctionBeginUser;
  PetscCall(SkuaResidualCreateJacobian(residual, &J));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(J, modes));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SkuaSNESSetResidual(*snes, residual));
  PetscCall(SNESSetJacobian(*snes, J, J, NULL, NULL));
  PetscCall(SNESGetKSP(*snes, &ksp));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(SNESSetFromOptions(*snes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(MatDestroy(&J));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const PetscScalar   lame[] = {[LAME_LAMBDA] = 1.5, [LAME_MU] = 1};
  const Load          weight = {.body_force = {0, 0, -0.5}};
  PetscInt            n      = 8, steps;
  PetscReal           twist  = 0.6, largest;
  SNESConvergedReason reason;
  SkuaResidual        residual = NULL;
  SNES                snes     = NULL;
  Vec                 u, coordinates;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(GetIntOption("-n", &n, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-twist", &twist, NULL));
  PetscCall(CheckSize(n));

  PetscCall(VecCreate(PETSC_COMM_WORLD, &u));
  PetscCall(VecSetBlockSize(u, 3));
  PetscCall(VecSetSizes(u, PETSC_DECIDE, 3 * (n + 1) * (n + 1) * (n + 1)));
  PetscCall(VecSetType(u, VECSKUA));
  PetscCall(VecSetFromOptions(u));
  PetscCall(VecDuplicate(u, &coordinates));
  PetscCall(CreateResidual(n, u, &residual));
  PetscCall(SkuaResidualSetConstants(residual, &weight, sizeof(weight)));
  PetscCall(SkuaResidualSetParameters(residual, ELASTICITY_PARAMETERS, lame));
  PetscCall(Twist(n, twist, residual, u, coordinates));

  PetscCall(CreateSolver(residual, coordinates, &snes));
  PetscCall(SNESSolve(snes, NULL, u));
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(VecStrideNorm(u, 2, NORM_INFINITY, &largest));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s in %" PetscInt_FMT " Newton steps; largest sag %.8f\n", SNESConvergedReasons[reason], steps,
                        (double)largest));

  PetscCall(SNESDestroy(&snes));
  PetscCall(SkuaResidualDestroy(&residual));
  PetscCall(VecDestroy(&coordinates));
  PetscCall(VecDestroy(&u));
  PetscCall(PetscFinalize());
  return 0;
}
