#include "rod.h"

enum { CELLS = 200 };

static PetscReal Conductivity(PetscInt parameters, const PetscScalar p[], PetscReal x)
{
  PetscReal sum = 0;

  for (PetscInt j = 1; j <= parameters; j++) sum += p[j - 1] * sin(j * PETSC_PI * x) / j;
  return exp(sum);
}

/* The expensive simulation, which each rank runs by itself. */
static PetscErrorCode Simulate(PetscInt parameters, const PetscScalar p[], PetscScalar outputs[OUTPUTS])
{
  const PetscInt  n = CELLS - 1, middle = n / 2;
  const PetscReal h = 1.0 / CELLS;
  KSP             ksp;
  Mat             A;
  Vec             u, f;

  PetscFunctionBeginUser;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, n, n, 3, NULL, &A));
  for (PetscInt cell = 0; cell < CELLS; cell++) {
    const PetscInt  ends[] = {cell - 1, cell < n ? cell : -1};
    const PetscReal k      = Conductivity(parameters, p, (cell + 0.5) * h) / h;

    PetscCall(MatSetValues(A, 2, ends, 2, ends, (PetscScalar[]){k, -k, -k, k}, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &u, &f));
  PetscCall(VecSet(f, h));
  PetscCall(KSPCreate(PETSC_COMM_SELF, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSolve(ksp, f, u)); /* ILU is exact for three diagonals */
  PetscCall(VecMean(u, &outputs[0]));
  PetscCall(VecGetValues(u, 1, &middle, &outputs[1]));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&f));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SimulateAt(Vec points, PetscInt parameters, Vec *results)
{
  const PetscScalar *p;
  PetscScalar       *outputs;
  PetscInt           coordinates;

  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(points, &coordinates));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, coordinates / parameters * OUTPUTS, PETSC_DETERMINE, results));
  PetscCall(VecGetArrayRead(points, &p));
  PetscCall(VecGetArrayWrite(*results, &outputs));
  for (PetscInt i = 0; i < coordinates / parameters; i++) PetscCall(Simulate(parameters, p + i * parameters, outputs + i * OUTPUTS));
  PetscCall(VecRestoreArrayWrite(*results, &outputs));
  PetscCall(VecRestoreArrayRead(points, &p));
  PetscFunctionReturn(PETSC_SUCCESS);
}
