static const char help[] =
    "Times F, the Jacobian and the solve of a hyperelastic cube of hexahedra that stands on its base.\n"
    "  -dm_plex_box_faces N,N,N   69 gives a million unknowns in degree 1, and 35 in degree 2\n"
    "  -degree K                  of the elements\n"
    "  -by_petsc                  PETSc's own assembly, types and gamg, in place of Skua's and skuamg\n"
    "  -repeats R                 the least of R times is shown, after one run that sets up; with 0, that run's time\n"
    "  -solve                     also times one SNESSolve()\n";

#include "by_petsc.h"

#include <petscdmplex.h>
#include <skua.h>

extern const SkuaKernel solid;

static const Solid material = {.lambda = 1.5, .mu = 1, .weight = 0.5};

static PetscErrorCode Zero(PETSC_UNUSED PetscInt dim, PETSC_UNUSED PetscReal t, PETSC_UNUSED const PetscReal x[], PetscInt components,
                           PetscScalar u[], PETSC_UNUSED void *context)
{
  for (PetscInt c = 0; c < components; c++) u[c] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateMesh(PetscInt degree, PetscBool by_petsc, DM *dm)
{
  DMLabel faces;
  PetscFE fe;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, "-dm_plex_dim 3 -dm_plex_simplex 0"));
  PetscCall(DMCreate(PETSC_COMM_WORLD, dm));
  PetscCall(DMSetType(*dm, DMPLEX));
  PetscCall(DMSetFromOptions(*dm));
  if (!by_petsc) PetscCall(DMSetVecType(*dm, VECSKUA));
  if (!by_petsc) PetscCall(DMSetMatType(*dm, MATAIJSKUA));
  PetscCall(PetscFECreateLagrange(PETSC_COMM_SELF, 3, 3, PETSC_FALSE, degree, PETSC_DETERMINE, &fe));
  PetscCall(DMAddField(*dm, NULL, (PetscObject)fe));
  PetscCall(PetscFEDestroy(&fe));
  PetscCall(DMCreateDS(*dm));
  PetscCall(DMGetLabel(*dm, "Face Sets", &faces));
  PetscCall(DMAddBoundary(*dm, DM_BC_ESSENTIAL, "base", faces, 1, (PetscInt[]){1}, 0, 0, NULL, (void (*)(void))Zero, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Position(PETSC_UNUSED PetscInt dim, PETSC_UNUSED PetscReal t, const PetscReal x[], PetscInt components,
                               PetscScalar u[], PETSC_UNUSED void *context)
{
  for (PetscInt c = 0; c < components; c++) u[c] = x[c];
  return PETSC_SUCCESS;
}

/* DMPlexCreateRigidBody() projects six functions, which would be most of the run. */
static PetscErrorCode SetRigidBodyModes(DM dm, Mat J)
{
  PetscErrorCode (*position)(PetscInt, PetscReal, const PetscReal[], PetscInt, PetscScalar[], void *) = Position;
  MatNullSpace modes;
  Vec          x;

  PetscFunctionBeginUser;
  PetscCall(DMCreateGlobalVector(dm, &x));
  PetscCall(DMProjectFunction(dm, 0, &position, NULL, INSERT_VALUES, x));
  PetscCall(MatNullSpaceCreateRigidBody(x, &modes));
  PetscCall(MatSetNearNullSpace(J, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG, with multigrid that knows the rigid-body modes. */
static PetscErrorCode CreateSolver(DM dm, PetscBool by_petsc, SNES *snes, Mat *J)
{
  SkuaResidual residual = NULL;
  KSP          ksp;
  PC           pc;

  PetscFunctionBeginUser;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SNESSetDM(*snes, dm));
  if (by_petsc) PetscCall(SetSolidByPetsc(dm, &material));
  else {
    PetscCall(SkuaResidualCreatePlex(dm, &solid, NULL, 0, &residual));
    PetscCall(SkuaResidualSetConstants(residual, &material, sizeof(material)));
    PetscCall(SkuaSNESSetResidual(*snes, residual));
    PetscCall(SkuaResidualDestroy(&residual));
  }
  PetscCall(DMCreateMatrix(dm, J));
  PetscCall(SetRigidBodyModes(dm, *J));
  PetscCall(SNESSetJacobian(*snes, *J, *J, NULL, NULL));
  PetscCall(SNESGetKSP(*snes, &ksp));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, by_petsc ? PCGAMG : PCSKUAMG));
  PetscCall(SNESSetFromOptions(*snes));
  PetscCall(SNESSetUp(*snes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Now(PetscBool by_petsc, PetscLogDouble *time)
{
  PetscFunctionBeginUser;
  if (!by_petsc) PetscCall(SkuaSynchronize());
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  *time = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  enum { FUNCTION, JACOBIAN, SOLVE };
  const char *const names[] = {"F", "Jacobian", "solve"};
  PetscInt          degree = 1, repeats = 3, size;
  PetscBool         by_petsc, solve;
  SNES              snes = NULL;
  Vec               u, f;
  Mat               J  = NULL;
  DM                dm = NULL;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-degree", &degree, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-repeats", &repeats, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-by_petsc", &by_petsc));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-solve", &solve));
  PetscCheck(degree >= 1 && degree <= 4 && repeats >= 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "-degree must be from 1 to 4, and -repeats at least 0");
  PetscCall(CreateMesh(degree, by_petsc, &dm));
  PetscCall(CreateSolver(dm, by_petsc, &snes, &J));
  PetscCall(SNESSetErrorIfNotConverged(snes, PETSC_TRUE));
  PetscCall(DMCreateGlobalVector(dm, &u));
  PetscCall(VecDuplicate(u, &f));
  PetscCall(VecGetSize(u, &size));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " unknowns\n", size));

  for (int work = FUNCTION; work <= (solve ? SOLVE : JACOBIAN); work++) {
    PetscLogDouble least = PETSC_MAX_REAL, start = 0, end = 0;
    PetscReal      norm;

    for (PetscInt run = work == SOLVE ? repeats : 0; run <= repeats; run++) {
      PetscCall(Now(by_petsc, &start));
      PetscCall(work == FUNCTION   ? SNESComputeFunction(snes, u, f)
                : work == JACOBIAN ? SNESComputeJacobian(snes, u, J, J)
                                   : SNESSolve(snes, NULL, u));
      PetscCall(Now(by_petsc, &end));
      if (run || !repeats) least = PetscMin(least, end - start);
    }
    PetscCall(work == JACOBIAN ? MatNorm(J, NORM_FROBENIUS, &norm) : VecNorm(work == SOLVE ? u : f, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-8s %12.3f ms   norm %.12e\n", names[work], 1e3 * least, (double)norm));
  }

  PetscCall(VecDestroy(&f));
  PetscCall(VecDestroy(&u));
  PetscCall(MatDestroy(&J));
  PetscCall(SNESDestroy(&snes));
  PetscCall(DMDestroy(&dm));
  PetscCall(PetscFinalize());
  return 0;
}
